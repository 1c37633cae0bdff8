const QUOTED = /["'].*["']/s;
const URL_SECRETS = /(\b[a-z][a-z\d+]{1,15}:\/\/)(?:[^\s/@]*@)?([^\s?#"']*)(?:[?#][^\s"']*)?/g;

/** The parser of JSON, and Postgres when it refuses a value, quote what they were given. */
function quotesInput(error: Error): boolean {
  return error.name === 'SyntaxError' || ('code' in error && /^22\w{3}$/.test(String(error.code)));
}

/** An error's stack, without the input that it quotes and without the logins and queries of URLs. */
export function stackOf(error: unknown): string {
  let text = String(error);
  if (error instanceof Error) {
    text = error.stack ?? text;
    if (quotesInput(error)) text = text.replace(error.message, () => error.message.replace(QUOTED, '"…"'));
  }
  return text.replace(URL_SECRETS, '$1$2');
}
