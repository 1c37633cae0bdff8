import type { Behaviour, StandIn } from './stand-in.js';

export const delta = (fields: object) => ({ choices: [{ index: 0, delta: fields }] });
export const finish = (reason = 'stop') => ({ choices: [{ index: 0, delta: {}, finish_reason: reason }] });
export const usage = (input: number, output: number) => ({
  choices: [],
  usage: { prompt_tokens: input, completion_tokens: output },
});

/** Sends chunks as a Chat Completions stream, and leaves it open. */
export const begins =
  (...chunks: object[]): Behaviour =>
  (response) => {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    return new Promise((sent) =>
      response.write(chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join(''), sent),
    );
  };

export const streams =
  (...chunks: object[]): Behaviour =>
  (response, request) => {
    begins(...chunks)(response, request);
    response.end('data: [DONE]\n\n');
  };

export const says = (content: string) => streams(delta({ role: 'assistant', content }), finish(), usage(10, 3));

/** Answers with all that it was sent. */
export const echoes: Behaviour = (response, request) => {
  const { messages } = JSON.parse(request.body);
  return says(messages.map((message) => message.content).join('\n'))(response, request);
};

export const modelSettings = (model: StandIn) => ({ OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_MODEL: 'stand-in' });
