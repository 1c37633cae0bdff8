import ipaddr from 'ipaddr.js';
import { z } from 'zod';
import { listOf, number } from './values.js';

const addressRange = z.string().transform((text, context) => {
  const range = text.includes('/') ? text : `${text}/${text.includes(':') ? 128 : 32}`;
  if (ipaddr.IPv4.isValidCIDRFourPartDecimal(range) || ipaddr.IPv6.isValidCIDR(range)) return ipaddr.parseCIDR(range);
  context.addIssue({ code: 'custom', message: `"${text}" is neither an IP address nor a range such as 10.0.0.0/8` });
  return z.NEVER;
});

export const SIGN_IN_SETTINGS = {
  RUNLEDGER_SESSION_HOURS: number.positive().max(8760).default(12),
  RUNLEDGER_SESSION_IDLE_MINUTES: number.min(5).max(525_600).default(120),
  RUNLEDGER_FAILED_SIGN_INS_PER_MINUTE: number.int().min(1).default(60),
  RUNLEDGER_TRUSTED_PROXIES: listOf(addressRange).default([]),
};
