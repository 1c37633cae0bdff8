import { isObject, type Json } from '#kernel';
import { shown } from './refusals.js';
import { SIGNED_IN } from './template.js';

/** Whether a condition holds for every search here, for none, or why we cannot tell. */
export type Verdict = boolean | { unknown: string };

/** One verdict that is `decisive` settles them all, even beside unknown ones. */
function combined(verdicts: Verdict[], decisive: boolean): Verdict {
  return verdicts.includes(decisive) ? decisive : (verdicts.find((v) => typeof v !== 'boolean') ?? !decisive);
}

function ofTest(kind: string, test: Json): Verdict {
  if (Array.isArray(test) && (kind === 'allConditions' || kind === 'anyConditions')) {
    return combined(test.map(verdictOf), kind === 'anyConditions');
  }
  if (kind === 'not') {
    const verdict = verdictOf(test);
    return typeof verdict === 'boolean' ? !verdict : verdict;
  }
  const { parameterName, value } = isObject(test) ? test : {};
  if (parameterName === undefined) return { unknown: `its condition ${shown(kind)} cannot be read` };
  if (parameterName === SIGNED_IN) {
    if (kind === 'exists') return true;
    const values = [value].flat();
    const isTrue = (item: unknown): boolean => item === true || item === 'true';
    const readable = values.every((item) => isTrue(item) || item === false || item === 'false');
    if (readable && (kind === 'equals' || kind === 'in')) return values.some(isTrue);
  }
  return { unknown: `its condition on ${shown(parameterName)} cannot be evaluated here` };
}

export function verdictOf(condition: Json | undefined): Verdict {
  if (condition === undefined || condition === null) return true;
  if (!isObject(condition)) return { unknown: `its condition ${shown(condition)} cannot be read` };
  const tests = Object.entries(condition).filter(([, test]) => test !== null);
  return combined(
    tests.map(([kind, test]) => ofTest(kind, test)),
    false,
  );
}
