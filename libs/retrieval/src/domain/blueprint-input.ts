import { parseOrRefuse, type Finding, type InputOf } from '#kernel';
import { BlueprintFields, type putBlueprint } from '../contract/index.js';
import { importBlueprint } from './liferay-blueprint/import.js';

/** What putting this stores, be it native or a Liferay export. `runledger apply` compares files by it too. */
export function blueprintOf(input: InputOf<typeof putBlueprint>): { blueprint: BlueprintFields; warnings: Finding[] } {
  const { warnings, ...fields } =
    input.liferay === undefined ? { ...input, warnings: [] } : importBlueprint(input.code, input.liferay);
  return { blueprint: parseOrRefuse(BlueprintFields, { ...fields, title: input.title ?? fields.title }), warnings };
}
