// Prints docs/events.schema.json: the JSON Schema of what stands in the topics, from the zod schemas.
import { z } from 'zod';
import * as agents from '#contract/agents';
import * as execution from '#contract/execution';
import * as workflows from '#contract/workflows';
import { CloudEvent, MESSAGE_VERSION } from '#kernel';

const schemaOf = (schema) => ({
  ...z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' }),
  $schema: undefined,
});
const published = Object.values({ ...agents, ...workflows, ...execution }).filter((exported) => exported.topic);

console.log(
  JSON.stringify({
    $schema: 'https://json-schema.org/draft/2020-12/schema',
    title: 'A Runledger message. $defs has the schema of data.definition for each type that has one.',
    ...z.toJSONSchema(CloudEvent),
    $defs: Object.fromEntries(
      published.map(({ type, data }) => [`runledger.${type}.v${MESSAGE_VERSION}`, schemaOf(data)]),
    ),
  }),
);
