import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import serveFiles from '@fastify/static';
import type { FastifyInstance } from 'fastify';

const PAGE = `<!doctype html>
<html lang="en">
<head><meta charset="utf-8"><title>Runledger API</title><link rel="stylesheet" href="docs/swagger-ui.css"></head>
<body>
<main id="api"></main>
<script src="docs/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({ url: 'openapi.json', dom_id: '#api', validatorUrl: null, defaultModelsExpandDepth: 0 });</script>
</body>
</html>`;

export async function addDocsPage(app: FastifyInstance, document: object): Promise<void> {
  const json = JSON.stringify(document);
  app.get('/openapi.json', (_request, reply) => reply.type('application/json').send(json));
  app.get('/docs', (_request, reply) => reply.type('text/html; charset=utf-8').send(PAGE));
  await app.register(serveFiles, {
    root: dirname(createRequire(import.meta.url).resolve('swagger-ui-dist/package.json')),
    prefix: '/docs/',
    allowedPath: (path) => path.startsWith('/swagger-ui'),
  });
}
