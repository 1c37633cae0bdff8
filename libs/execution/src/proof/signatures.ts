import { createPublicKey, verify } from 'node:crypto';
import { checkpointStatement, keyStatement, type Checkpoint, type SigningKey } from '#contract/identity';

function isSigned(text: string, signature: string, key: string): boolean {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: Buffer.from(key, 'hex').toString('base64url') };
  return verify(null, Buffer.from(text), createPublicKey({ key: jwk, format: 'jwk' }), Buffer.from(signature, 'hex'));
}

export const hasValidSignature = (checkpoint: Checkpoint): boolean =>
  isSigned(checkpointStatement(checkpoint), checkpoint.signature, checkpoint.key);

/** Whether each of a tenant's keys is signed by the one before it. */
export const isUnbrokenLine = (tenant: string, keys: readonly SigningKey[]): boolean =>
  keys.every(
    (key, index) =>
      key.tenant === tenant &&
      key.number === index + 1 &&
      isSigned(keyStatement(key), key.signature, (keys[index - 1] ?? key).key),
  );

/** Trust passes only forwards along an unbroken line: anyone can make a key that claims to precede another. */
export function descendsFrom(signer: string, pinned: string, keys: readonly SigningKey[]): boolean {
  const from = keys.findIndex(({ key }) => key === pinned);
  return from >= 0 && keys.slice(from).some(({ key }) => key === signer);
}
