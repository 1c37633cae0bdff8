import { z } from 'zod';
import { defineQuestion, ON_BEHALF_OF, RunledgerError, type ErrorCode } from '#kernel';

/** The input field that brings the user's Liferay token. A blank one is none. */
export const onBehalfOf = z
  .string()
  .max(8192)
  .overwrite((text) => text.trim().replace(/^Bearer( +|$)/i, ''))
  .regex(/^[\x21-\x7e]*$/, `the token in ${ON_BEHALF_OF} must be printable ASCII with no space`)
  .optional()
  .describe("The user's token for the connected Liferay site");

/** A sealed token opens only for the run and the site that it was given for. */
export interface TokenPlace {
  tenant: string;
  run: string;
  site: string;
}

export const sealSiteToken = defineQuestion<TokenPlace & { token: string }, string>('sealSiteToken');
export const openSiteToken = defineQuestion<TokenPlace & { sealed: string }, string>('openSiteToken');

/** A client finds `reason` in the problem's `errors`, and a node fails with it as its code. */
export class SiteTokenError extends RunledgerError {
  private constructor(
    code: ErrorCode,
    readonly reason: string,
    message: string,
  ) {
    super(code, message, [{ code: reason, message, field: 'onBehalfOf' }]);
  }

  static missing(site: string): SiteTokenError {
    const message = `The connected site ${site} needs the user's Liferay token, and none was sent in the header ${ON_BEHALF_OF}`;
    return new SiteTokenError('invalid', 'site-token-missing', message);
  }

  static refused(site: string, status: number): SiteTokenError {
    const message = `The connected site ${site} refused the user's Liferay token with status ${status}; it may have expired or lack a scope. Send a new one in the header ${ON_BEHALF_OF}`;
    return new SiteTokenError('forbidden', 'site-token-refused', message);
  }
}
