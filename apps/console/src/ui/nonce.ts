/** What a style sheet made by script must carry. The server gives each page its own. */
export const nonce = document.querySelector<HTMLMetaElement>('meta[property=csp-nonce]')?.nonce ?? '';
