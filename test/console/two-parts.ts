import { begins, delta, finish, usage } from '../support/model.js';
import type { StandIn } from '../support/stand-in.js';

/** The model begins its next reply, and finishes it when the returned function is called. */
export function repliesInTwoParts(model: StandIn, first: string, rest: object) {
  let goOn!: () => void;
  const allowed = new Promise<void>((resolve) => (goOn = resolve));
  model.will(async (response, request) => {
    await begins(delta({ content: first }))(response, request);
    await allowed;
    const chunks = [delta(rest), finish(), usage(7, 4)].map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
    response.end(`${chunks.join('')}data: [DONE]\n\n`);
  });
  return goOn;
}
