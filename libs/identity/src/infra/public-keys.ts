import { createPublicKey } from 'node:crypto';
import { invalid, type JsonObject } from '#kernel';

const PRIVATE_PARTS = ['d', 'p', 'q', 'dp', 'dq', 'qi', 'oth', 'k', 'priv'];
const SHORTEST_RSA_BITS = 2048;

function faultOf(key: JsonObject): string | undefined {
  if (PRIVATE_PARTS.some((part) => Object.hasOwn(key, part))) return 'holds a private key; give only the public one';
  try {
    const bits = createPublicKey({ key, format: 'jwk' }).asymmetricKeyDetails?.modulusLength ?? Infinity;
    return bits < SHORTEST_RSA_BITS ? `has ${bits} bits, and an RSA key needs ${SHORTEST_RSA_BITS}` : undefined;
  } catch {
    return 'is not a public JSON Web Key of the type EC, RSA or OKP';
  }
}

/** Keys go into the ledger for good, so a private one must be refused before that. */
export function requirePublicKeys(keys: readonly JsonObject[]): void {
  const findings = keys.flatMap((key, index) => {
    const [field, fault] = [`keys[${index}]`, faultOf(key)];
    return fault ? { code: 'invalid-field', field, message: `${field}: ${fault}` } : [];
  });
  if (findings.length > 0) throw invalid(findings);
}
