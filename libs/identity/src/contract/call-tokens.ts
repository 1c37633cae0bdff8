import { defineQuestion, type Stamped } from '#kernel';

export interface CallTokenRequest extends Stamped {
  user: string;
  /** The origin that the call goes to; for a hub, the URI of the tenant there. */
  audience: string;
  agent: string | null;
  /** The code to sign with if the user has been deleted. Only for calling off what they began. */
  formerCode?: string;
}

/** The signed token with which an HTTP or Agent node speaks for a user; undefined once the user is deleted. */
export const callToken = defineQuestion<CallTokenRequest, string | undefined>('callToken');
