import { defineQuestion } from '#kernel';

export interface CallTokenRequest {
  tenant: string;
  user: string;
  /** The origin that the call goes to. */
  audience: string;
  agent: string | null;
}

/** The signed token with which an HTTP node speaks for a user; undefined once the user is deleted. */
export const callToken = defineQuestion<CallTokenRequest, string | undefined>('callToken');
