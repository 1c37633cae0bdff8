export const RUNLEDGER_URL = 'http://127.0.0.1:4100';
export const TENANT = 'acme';
/** A public client at the tenant's provider, with this page's address as its redirect URI. */
export const CLIENT_ID = 'web-page';
/** Add the scope by which your provider gives tokens for Runledger's audience, if it needs one. */
export const SCOPE = 'openid profile';
