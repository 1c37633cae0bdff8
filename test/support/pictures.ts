import { delta, finish, streams } from './model.js';
import { answers } from './stand-in.js';

/** One pixel. */
export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);

/** An image model's answer. */
export const paints = (picture: object = { b64_json: PNG.toString('base64') }) =>
  answers(JSON.stringify({ data: [picture], usage: { input_tokens: 5, output_tokens: 100 } }), 200, {
    'content-type': 'application/json',
  });

const images = [{ type: 'image_url', image_url: { url: `data:image/png;base64,${PNG.toString('base64')}` } }];

/** A chat model that draws by itself. */
export const repliesWithPicture = streams(delta({ content: 'A cat', images }), finish());
