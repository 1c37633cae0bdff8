/** A shorter secret turns up by chance within words, as "test" does in "latest". */
const UNMISTAKABLE_LENGTH = 8;

function without(text: string, secret: string): string {
  return text.replaceAll(secret, (_found, at: number) => {
    const neighbours = text.charAt(at - 1) + text.charAt(at + secret.length);
    return secret.length < UNMISTAKABLE_LENGTH && /[a-z]/i.test(neighbours) ? secret : '[redacted]';
  });
}

/** Takes credentials out of what the far side sent back, in the forms in which servers echo them. */
export function redacted(text: string, secrets: readonly string[]): string {
  // No form is shorter than the secret.
  const mayBeIn = (secret: string): boolean => secret !== '' && secret.length <= text.length;
  const forms = secrets.filter(mayBeIn).flatMap((secret) => {
    const inJson = JSON.stringify(secret).slice(1, -1);
    const inUrl = encodeURIComponent(secret);
    return [
      secret,
      inJson,
      inJson.replaceAll('/', '\\/'),
      // Gson's way, and so that of many Java servers.
      inJson.replace(/[<>&=']/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`),
      inUrl,
      inUrl.replace(/%../g, (escape) => escape.toLowerCase()),
      // Within a URL that is itself a parameter, as in a redirect to a sign-in page.
      encodeURIComponent(inUrl),
      Buffer.from(secret).toString('base64'),
    ];
  });
  return [...new Set(forms)].reduce(without, text);
}

/** Whether a request for this URL would tell its host a credential. Host names are in lower case, so case is ignored. */
export function reveals(url: URL, secrets: readonly string[]): boolean {
  const lowered = secrets.map((secret) => secret.toLowerCase());
  const unescaped = url.href.replace(/%(?:25)*([\da-f]{2})/gi, (_escape, code: string) =>
    String.fromCharCode(Number.parseInt(code, 16)),
  );
  return (
    redacted(url.href, secrets) !== url.href || redacted(unescaped.toLowerCase(), lowered) !== unescaped.toLowerCase()
  );
}

const EXCERPT_LENGTH = 300;

export function excerpt(text: string): string {
  const line = text.slice(0, EXCERPT_LENGTH).replace(/\s+/g, ' ').trim();
  return text.length > EXCERPT_LENGTH ? `${line}…` : line;
}
