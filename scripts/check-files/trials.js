// What Runledger makes of a file: a workflow, or a blueprint export.
import { isDeepStrictEqual } from 'node:util';
import { isObject, RunledgerError } from '../../dist/libs/kernel/src/index.js';
import { importBlueprint } from '../../dist/libs/retrieval/src/domain/liferay-blueprint/import.js';
import { exportAs } from '../../dist/libs/workflows/src/domain/formats/export.js';
import { verdictOn } from '../../dist/libs/workflows/src/domain/formats/verdict.js';

function blueprintIn(text) {
  try {
    const json = JSON.parse(text);
    return isObject(json) && ['#tag-name', 'nodes', 'definition'].some((key) => key in json) ? undefined : json;
  } catch {
    return undefined;
  }
}

/** Each blueprint of a list is imported under its own code. */
function blueprintVerdict(json) {
  const list = json.items ?? json;
  const codes = (Array.isArray(list) ? list : []).flatMap((item) => item?.externalReferenceCode ?? []);
  const errors = (codes.length > 0 ? codes : ['blueprint']).flatMap((code) => {
    try {
      importBlueprint(code, json);
      return [];
    } catch (error) {
      if (!(error instanceof RunledgerError)) throw error;
      return error.findings ?? [{ code: error.code, message: error.message }];
    }
  });
  return { valid: errors.length === 0, errors };
}

export function verdictFor(bytes) {
  const text = new TextDecoder().decode(bytes);
  const blueprint = blueprintIn(text);
  return blueprint ? blueprintVerdict(blueprint) : { ...verdictOn(bytes), text };
}

const SAVED = {
  'as it is': (text) => text,
  'with a BOM': (text) => `\uFEFF${text}`,
  'with CRLF': (text) => text.replace(/\r?\n/g, '\r\n'),
};

/** The file and both its exports must give the same definition, however they are saved. */
export function roundTripFault({ text, definition }) {
  const files = {
    'The file': text,
    'Its XML export': exportAs('liferay', definition),
    'Its JSON export': JSON.stringify(exportAs('liferay-json', definition), null, 2),
  };
  for (const [name, file] of Object.entries(files)) {
    for (const [how, save] of Object.entries(SAVED)) {
      if (!isDeepStrictEqual(verdictOn(Buffer.from(save(file))).definition, definition))
        return `${name}, ${how}, gives another definition`;
    }
  }
  return undefined;
}
