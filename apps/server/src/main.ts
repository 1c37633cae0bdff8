import { serve } from './cli/serve.js';

await serve({ json: true }).catch((error: unknown) => {
  console.error(error);
  process.exitCode = 1;
});
