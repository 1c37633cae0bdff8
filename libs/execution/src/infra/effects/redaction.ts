/** Takes credentials out of what the far side sent back, in the forms in which servers echo them. */
export function redacted(text: string, secrets: readonly string[]): string {
  const forms = secrets.filter(Boolean).flatMap((secret) => {
    const inJson = JSON.stringify(secret).slice(1, -1);
    return [
      secret,
      inJson,
      inJson.replaceAll('/', '\\/'),
      encodeURIComponent(secret),
      Buffer.from(secret).toString('base64'),
    ];
  });
  return [...new Set(forms)].reduce((clean, form) => clean.replaceAll(form, '[redacted]'), text);
}

const EXCERPT_LENGTH = 300;

export function excerpt(text: string): string {
  const line = text.slice(0, EXCERPT_LENGTH).replace(/\s+/g, ' ').trim();
  return text.length > EXCERPT_LENGTH ? `${line}…` : line;
}
