import type { Stamped } from '#kernel';
import { revealSecret, type RevealedSecret } from '#contract/identity';
import type { Questions } from '#platform';
import { failed } from '../../domain/effects.js';
import type { Outcome } from '../../domain/events.js';

/** The secret that a call names in `credential`, if any. It is given out only for the origin that it was stored for. */
export async function secretFor(
  questions: Questions,
  { tenant, stamp }: Stamped,
  code: string | undefined,
  { origin }: URL,
): Promise<{ secret?: RevealedSecret; refusal?: Outcome }> {
  if (code === undefined) return {};
  const secret = await questions.ask(revealSecret, { tenant, stamp, code });
  if (!secret) return { refusal: failed('unknown-secret', `There is no secret "${code}"`) };
  if (secret.origin !== origin)
    return {
      refusal: failed('wrong-origin', `The secret "${secret.code}" is for ${secret.origin}, not for ${origin}`),
    };
  return { secret };
}
