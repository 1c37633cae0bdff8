import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { rootCertificates } from 'node:tls';
import { z } from 'zod';
import { messageOf } from '#kernel';
import { flag } from './values.js';

export interface ProxyServer {
  /** Without the login. */
  origin: string;
  authorization?: string;
}

// The message never quotes the value, which may hold a password.
const proxy = z.string().transform((text, context): ProxyServer => {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (!url || !/^https?:$/.test(url.protocol) || url.pathname + url.search + url.hash !== '/') {
    const message = 'must be like http://proxy.example.com:3128, or https://, with any user:password@ percent-encoded';
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  }
  const login = Buffer.from(`${unescape(url.username)}:${unescape(url.password)}`).toString('base64');
  return { origin: url.origin, ...((url.username || url.password) && { authorization: `Basic ${login}` }) };
});

/** A file of PEM certificates, or one in DER, gives all the authorities to trust: the usual ones and these. */
const authorities = z.string().transform((path, context): string[] => {
  let bytes: Buffer | undefined;
  try {
    bytes = readFileSync(path);
    const blocks = bytes.toString().match(/-----BEGIN ((?:TRUSTED )?CERTIFICATE)-----[^-]*-----END \1-----/g);
    return [...rootCertificates, ...(blocks ?? [bytes]).map((block) => new X509Certificate(block).toString())];
  } catch (error) {
    const message = bytes ? `${path} must hold certificates in PEM, or one in DER` : messageOf(error);
    context.addIssue({ code: 'custom', message });
    return z.NEVER;
  }
});

export const NETWORK_SETTINGS = {
  HTTPS_PROXY: proxy.optional(),
  https_proxy: proxy.optional(),
  HTTP_PROXY: proxy.optional(),
  http_proxy: proxy.optional(),
  NO_PROXY: z.string().optional(),
  no_proxy: z.string().optional(),
  RUNLEDGER_PROXY_RESOLVES: flag.optional(),
  // Node reads this one too, but not from `.env`.
  NODE_EXTRA_CA_CERTS: authorities.optional(),
};

export const NetworkSettings = z.object(NETWORK_SETTINGS);
export type NetworkSettings = z.output<typeof NetworkSettings>;
