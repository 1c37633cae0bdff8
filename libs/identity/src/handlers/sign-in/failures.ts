import type { ErrorCode, RunledgerError } from '#kernel';
import { SignInFailure } from '../../contract/index.js';

const BY_CODE: Partial<Record<ErrorCode, SignInFailure>> = {
  invalid: 'bad-link',
  'not-found': 'no-provider',
  forbidden: 'unknown-user',
  unauthenticated: 'refused',
  suspended: 'suspended',
  conflict: 'last-admin',
  'bad-gateway': 'unreachable',
  'over-limit': 'too-many',
};

export const failureOf = ({ cause, code }: RunledgerError): SignInFailure =>
  SignInFailure.safeParse(cause).data ?? BY_CODE[code] ?? 'unavailable';
