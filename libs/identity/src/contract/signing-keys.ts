import { z } from 'zod';
import { defineEvent, defineOperation, defineQuestion, PageRequest, pageSchema, Timestamp } from '#kernel';

export const hex = (bytes: number): z.ZodString =>
  z.string().regex(new RegExp(`^[0-9a-f]{${2 * bytes}}$`), `must be ${2 * bytes} hexadecimal digits in lower case`);

export const PublicKey = hex(32).describe('An Ed25519 public key');

export const SigningKey = z
  .strictObject({
    tenant: z.string(),
    number: z.int().min(1),
    key: PublicKey,
    createdAt: Timestamp,
    signature: hex(64).describe('By the key before it. The first signs itself'),
  })
  .meta({ id: 'SigningKey' });
export type SigningKey = z.infer<typeof SigningKey>;

export const Checkpoint = z
  .strictObject({
    tenant: z.string(),
    number: z.int().min(1),
    size: z.int().min(1).describe('How many leaves the log has'),
    root: hex(32),
    at: Timestamp,
    key: PublicKey,
    signature: hex(64),
  })
  .meta({ id: 'Checkpoint' });
export type Checkpoint = z.infer<typeof Checkpoint>;

// The two kinds of text that a signing key signs. Kept checkpoints and exports depend on every byte.

export const keyStatement = ({ tenant, number, key, createdAt }: Omit<SigningKey, 'signature'>): string =>
  JSON.stringify(['runledger signing key 1', tenant, number, key, createdAt]);

export const checkpointStatement = ({ tenant, number, size, root, at, key }: Omit<Checkpoint, 'signature'>): string =>
  JSON.stringify(['runledger checkpoint 1', tenant, number, size, root, at, key]);

export const listSigningKeys = defineOperation({
  name: 'signingKeys',
  kind: 'query',
  summary: "List the public keys that sign the tenant's checkpoints, oldest first",
  permission: 'runs:read',
  http: { method: 'GET', path: '/v1/signing-keys' },
  input: PageRequest.extend({
    after: z
      .string()
      .regex(/^\d{1,9}$/, "must be a key's number")
      .optional(),
  }),
  output: pageSchema(SigningKey),
});

export const rotateSigningKey = defineOperation({
  name: 'rotateSigningKey',
  kind: 'command',
  summary: 'Sign checkpoints with a new key from now on. The old one vouches for it, and is destroyed',
  permission: 'signing-keys:write',
  http: { method: 'POST', path: '/v1/signing-keys/rotate' },
  input: z.strictObject({}),
  output: SigningKey,
});

export const SigningKeyCreated = defineEvent({ type: 'SigningKeyCreated', data: SigningKey });

/** Oldest first. Fails as `tampered` if the stored keys were changed. */
export const signingKeysOf = defineQuestion<{ tenant: string }, SigningKey[]>('signingKeysOf');

export const signCheckpoint = defineQuestion<Omit<Checkpoint, 'key' | 'signature'>, Checkpoint>('signCheckpoint');
