// Checks replies against a tenant's JSON Schema. Nothing is fetched, and both compiling and checking are cut off in time.
import type { Ajv, Options } from 'ajv';
import { LRUCache } from 'lru-cache';
import { excerpt } from '#contract/identity';
import { Json, messageOf, type JsonObject } from '#kernel';
import type { ModelReply } from '../../domain/events.js';
import { withinTime } from '../../domain/expression.js';

export class SchemaError extends Error {}

export type Fitter = (text: string) => Pick<ModelReply, 'structured' | 'misfit'>;

const OPTIONS: Options = { strict: false, logger: false, ownProperties: true };
const DRAFTS = {
  '07': () => import('ajv'),
  '2019': () => import('ajv/dist/2019.js'),
  '2020': () => import('ajv/dist/2020.js'),
};
type Draft = keyof typeof DRAFTS;

const judges = new Map<Draft, Ajv>();
const fitters = new LRUCache<string, Fitter>({ maxSize: 1_000_000, sizeCalculation: (_fit, key) => key.length + 2000 });

function timed<T>(work: () => T): T {
  try {
    return withinTime(work) as T;
  } catch (error) {
    const isLate = (error as { code?: unknown }).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    throw new SchemaError(isLate ? 'it takes too long to check' : excerpt(messageOf(error)));
  }
}

function valueIn(text: string): Json | undefined {
  const [first, last] = [text.indexOf('```'), text.lastIndexOf('```')];
  const fenced = first < last ? [text.slice(first + 3, last).replace(/^json\w*/i, '')] : [];
  for (const candidate of [text, ...fenced]) {
    try {
      return JSON.parse(candidate.trim()) as Json;
    } catch {
      continue;
    }
  }
  return undefined;
}

async function compile({ $schema, $async: _notJsonSchema, ...schema }: JsonObject): Promise<Fitter> {
  const named = typeof $schema === 'string' ? $schema : '';
  const draft = named.includes('draft-0') ? '07' : named.includes('2019') ? '2019' : '2020';
  const [{ default: loaded }, { default: formats }] = await Promise.all([DRAFTS[draft](), import('ajv-formats')]);
  const Validator = loaded.default as new (options: Options) => Ajv;
  const judge = judges.get(draft) ?? new Validator(OPTIONS);
  // Compiles the draft's own schema now, so that this does not count against the time.
  void judge.validateSchema({});
  judges.set(draft, judge);
  if (!timed(() => judge.validateSchema(schema)))
    throw new SchemaError(excerpt(judge.errorsText(judge.errors?.slice(0, 1), { dataVar: 'schema' })));

  // One each, as an instance remembers every `$id` that it has seen.
  const ajv = formats.default(new Validator({ ...OPTIONS, meta: false, validateSchema: false }));
  const fits = timed(() => ajv.compile(schema));
  return (text) => {
    const value = valueIn(text);
    if (value === undefined) return { misfit: 'it is not JSON' };
    const loss = Json.safeParse(value).error?.issues[0]?.message;
    if (loss) return { misfit: `it ${loss}` };
    if (timed(() => fits(value))) return { structured: value };
    const faults = (fits.errors ?? []).slice(0, 5).map(({ instancePath, message = '', params }) => {
      const detail: unknown = params.additionalProperty ?? params.allowedValues;
      return `${instancePath || 'it'} ${message}${detail === undefined ? '' : `: ${JSON.stringify(detail)}`}`;
    });
    return { misfit: excerpt(faults.join('; ')) };
  };
}

/** It and its fitter throw a `SchemaError` where the schema is at fault. */
export async function fitterOf(schema: JsonObject): Promise<Fitter> {
  const key = JSON.stringify(schema);
  const fitter = fitters.get(key) ?? (await compile(schema));
  fitters.set(key, fitter);
  return fitter;
}
