import { deepAgent } from '../../../../../test/support/groups.js';
import { replied, simulate } from '../../../../../test/support/simulation.js';
import { resultOfRun } from './tool-shapes.js';

it("gives a deep agent's answer as text, and lists the run's pictures", () => {
  const { result } = simulate(deepAgent(), { request: 'Draw' }).answer(replied('Here it is'));
  const images = [{ id: 'i', url: '/v1/images/i', mediaType: 'image/png' }];
  expect(resultOfRun({ ...result, id: 'r', images } as any)).toMatchObject({
    content: [{ text: 'Here it is' }, { text: '[image: image/png, at /v1/images/i]' }],
    structuredContent: { output: result.output, images },
  });
});
