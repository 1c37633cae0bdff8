import { Progress } from './progress';

const first = { node: 'ask', step: 1, request: 3, attempt: 1, offset: 0 };

it('joins deltas, and begins anew with a new attempt or connection', () => {
  const progress = new Progress();
  const after = (delta) => (progress.delta({ ...first, ...delta }), progress.view.reply?.text);
  expect(after({ text: 'He' })).toBe('He');
  expect(after({ offset: 2, text: 'llo' })).toBe('Hello');
  expect(after({ offset: 9, text: 'after a gap' })).toBe('Hello');
  expect(after({ text: 'Hello you' })).toBe('Hello you');
  expect(after({ attempt: 2, text: 'Hi' })).toBe('Hi');
});

it('shows one reply at a time, and none of a tool', () => {
  const progress = new Progress();
  progress.event({ type: 'NodeStarted', step: 5, parentStep: 1 });
  progress.delta({ ...first, step: 5, request: 9, text: 'of a tool' });
  progress.delta({ ...first, text: 'one' });
  progress.delta({ ...first, step: 2, request: 4, text: 'two' });
  expect(progress.view.reply).toMatchObject({ text: 'one', sure: false });
  progress.event({ type: 'ModelReplied', step: 1 });
  progress.delta({ ...first, step: 3, request: 12, text: 'three', answer: true });
  expect(progress.view.reply).toMatchObject({ text: 'three', sure: true });
});

it('waits until each person has answered', () => {
  const progress = new Progress();
  progress.event({ type: 'TaskOpened', step: 1 });
  progress.event({ type: 'ChildWaiting', step: 2 });
  progress.event({ type: 'TaskCompleted', step: 1 });
  expect(progress.view.waits).toBe(1);
  progress.event({ type: 'ChildResumed', step: 2 });
  expect(progress.view.waits).toBe(0);
});
