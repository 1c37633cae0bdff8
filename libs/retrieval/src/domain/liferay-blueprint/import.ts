import { Code, distinct, invalid, isObject, LIMITS, type Finding, type Json, type JsonObject } from '#kernel';
import type { BlueprintFields } from '../../contract/index.js';
import { weighted } from './boosts.js';
import { Draft, inside, type Place } from './draft.js';
import { blueprintIn, titleOf } from './export-shapes.js';
import { addQueryEntry, closePostFilter } from './query-entries.js';
import { queryOf } from './query.js';
import { capped, isBlank, keysInUse, listOf, objectOf, refuseOthers, shown, Unsupported } from './refusals.js';
import { configurationOf, filled, requireFilled } from './template.js';

/** What describes a blueprint or its record in Liferay, and has no bearing on a search. */
const DESCRIPTIVE =
  /^((title|description)(_i18n)?|fallback\w+|externalReferenceCode|id|(schemaV|v)ersion|(create|modified)Date|userName|actions)$/;

/** Sections that select nothing, whatever names their authors use within them. */
const INERT = /^(aggregation|highlight|parameter|sort)Configuration$/;
/** In JSON text, a key under which filters lie. */
const SELECTING = /"(queryEntries|(postFilter)?Clauses|searchableAssetTypes|elementInstances|scope)":/i;

/** Warns of each setting, unless it holds filters that are misplaced or misspelt. */
function ignore(draft: Draft, place: Place, settings: JsonObject): void {
  for (const key of keysInUse(settings)) {
    const at = { ...place, path: (place.path ? `${place.path}.${key}` : key).slice(0, LIMITS.titleLength) };
    draft.narrowing(at, () => {
      if (!INERT.test(key) && SELECTING.test(JSON.stringify({ [key]: settings[key] }))) {
        throw new Unsupported(`${shown(key)} may hold filters, but is not read in this place or spelling`);
      }
      draft.warn(at, 'ignored-setting', `${shown(key)} is ignored`);
    });
  }
}

const undescriptive = (thing: JsonObject): JsonObject =>
  Object.fromEntries(Object.entries(thing).filter(([key]) => !DESCRIPTIVE.test(key)));

function typeOf(name: Json): string {
  requireFilled(name);
  const { data: type } = Code.safeParse(name);
  if (type === undefined) throw new Unsupported(`${shown(name)} is not the name of a type`);
  if (type.includes('&&')) throw new Unsupported(`${shown(name)} names a subtype, and documents have none`);
  return type;
}

function addGeneral(draft: Draft, place: Place, general: JsonObject): void {
  const { searchableAssetTypes, scope, queryString, clauseContributorsIncludes: includes, ...others } = general;
  const step = (key: string, run: (at: Place) => void): void =>
    draft.narrowing(inside(place, key), () => run(inside(place, key)));
  const requireTerms = (at: Place, field: string, values: Json[]): void => {
    if (values.length > 0) draft.require(at, queryOf({ terms: { [field]: values } }, draft.budget));
  };
  step('searchableAssetTypes', (at) => {
    const types = distinct(listOf(searchableAssetTypes, 'searchableAssetTypes').map(typeOf));
    if (draft.types.length === 0 && types.length <= LIMITS.listLength) draft.types = types;
    else requireTerms(at, 'entryClassName', types);
  });
  step('scope', (at) => requireTerms(at, 'scopeGroupExternalReferenceCode', listOf(scope, 'scope')));
  step('queryString', () => refuseOthers({ queryString: queryString ?? null }, 'generalConfiguration'));
  const includesAll = Array.isArray(includes) && includes.includes('*');
  ignore(draft, place, { clauseContributorsIncludes: includesAll ? null : (includes ?? null), ...others });
}

function addQueries(draft: Draft, place: Place, queries: JsonObject): void {
  const { queryEntries, applyIndexerClauses, ...others } = queries;
  if (applyIndexerClauses === false) {
    const text = '"applyIndexerClauses": false is ignored, so results still have to match the query';
    draft.warn(inside(place, 'applyIndexerClauses'), 'ignored-setting', text);
  }
  for (const [n, entry] of listOf(queryEntries, 'queryEntries').entries()) {
    const at = inside(place, `queryEntries[${n}]`);
    draft.narrowing(at, () => addQueryEntry(draft, at, entry));
  }
  refuseOthers(others, 'queryConfiguration');
}

function addConfiguration(draft: Draft, place: Place, configuration: Json): void {
  const { generalConfiguration, queryConfiguration, indexConfiguration, ...others } = objectOf(
    configuration,
    'a configuration',
  );
  const section = (key: string, value: Json | undefined, add: typeof addGeneral): void =>
    draft.narrowing(inside(place, key), () => add(draft, inside(place, key), objectOf(value ?? {}, key)));
  section('generalConfiguration', generalConfiguration, addGeneral);
  section('queryConfiguration', queryConfiguration, addQueries);
  ignore(draft, place, others);
  if (!isBlank(indexConfiguration)) throw new Unsupported('it searches another index; name a data source instead');
}

function addElement(draft: Draft, instance: Json, n: number): void {
  const title = isObject(instance) ? titleOf(instance.sxpElement) : undefined;
  const place = { name: `Element ${n + 1}${title ? ` ${shown(title)}` : ''}`, path: `elementInstances[${n}]` };
  draft.narrowing(place, () => {
    const parts = objectOf(instance, 'it');
    const { sxpElement, sxpElementId, configurationEntry, uiConfigurationValues, type, ...others } = parts;
    ignore(draft, place, undescriptive(others));
    addConfiguration(draft, place, configurationOf(parts, draft.budget));
  });
}

/** Turns a Liferay export into a native blueprint, or refuses it with every filter that cannot be honoured. */
export function importBlueprint(code: string, file: Json): BlueprintFields & { warnings: Finding[] } {
  const { blueprint, passedOver } = blueprintIn(code, file);
  const { configuration, elementInstances, ...others } = blueprint;
  const draft = new Draft();
  draft.budget.spendOn(blueprint);

  const at = (path: string): Place => ({ name: 'The blueprint', path });
  if (passedOver > 0) {
    const message = `Only ${shown(code)} is imported, of the ${passedOver + 1} in the list; put each under its own code`;
    draft.warnings.push({ code: 'not-applied', message });
  }
  ignore(draft, at(''), undescriptive(others));
  draft.narrowing(at('configuration'), () =>
    addConfiguration(draft, at('configuration'), filled(configuration ?? {}, new Map(), draft.budget)),
  );
  draft.narrowing(at('elementInstances'), () => {
    for (const [n, instance] of listOf(elementInstances, 'elementInstances').entries()) addElement(draft, instance, n);
  });
  closePostFilter(draft);

  const { types, filters, additions, errors, warnings } = draft;
  if (errors.length > 0) throw invalid(capped(errors));
  return {
    code,
    title: titleOf(blueprint) ?? code,
    types,
    filters,
    boosts: weighted(additions),
    warnings: capped(warnings),
  };
}
