// The few scripts that have an exact native form. A script is matched whole, so one that does anything more is not.
import { LIMITS } from '#kernel';
import { CONTENT_STATUSES, type ContentStatus } from '../../../contract/index.js';
import { clip } from '../../findings.js';
import { leaf, textOf, type Element } from './element.js';
import type { Note } from './parts.js';

export const SCRIPT_TAGS = ['script', 'script-language', 'script-required-contexts'];
export const SCRIPT_UNSUPPORTED = 'script-unsupported';

const LANGUAGES = new Set(['groovy', 'javascript', 'beanshell']);
const MOST_STATUSES = 10;
/** Several times the longest script that is translated, with its imports. */
const LONGEST_CODE = 5000;

// Groovy would work out a `$` within double quotes.
const TOKEN =
  /\s+|\/\/.*|\/\*[^]*?\*\/|"(?<plain>[^"\\$\p{Cc}]*)"|'(?<escaped>(?:[^'\\\p{Cc}]|\\['\\])*)'|(?<word>[\w.]+|[<>=!]=|[(){},;=<>*-])/guy;

export const languageOf = (script: Element[]): string => textOf(script, 'script-language')?.toLowerCase() ?? '';

/** `code` has a space after each token, no comments and no imports. In it `@0` stands for the first of `texts`. */
function scan(script: Element[]): { code: string; texts: string[] } | undefined {
  const source = textOf(script, 'script') ?? '';
  // A Unicode escape is read before anything else, and can end a comment.
  if (!LANGUAGES.has(languageOf(script)) || source.length > LIMITS.noteLength || source.includes('\\u'))
    return undefined;
  const texts: string[] = [];
  let code = '';
  let end = 0;
  for (const { 0: token, groups = {} } of source.matchAll(TOKEN)) {
    const text = groups.plain ?? groups.escaped?.replace(/\\(.)/g, '$1');
    if (text !== undefined) code += `@${texts.push(text) - 1} `;
    else if (groups.word) code += `${groups.word} `;
    if (code.length > LONGEST_CODE) return undefined;
    end += token.length;
  }
  if (end < source.length) return undefined;
  const imports = /^(?:import (?:com\.liferay|java)\.[\w.]+\*? (?:; )*)*/;
  return { code: code.replace(/ ?\. ?/g, '.').replace(imports, ''), texts };
}

const pattern = (flags: string, ...pieces: RegExp[]): RegExp =>
  new RegExp(pieces.map(({ source }) => source).join(''), flags);
const either = (...choices: RegExp[]): RegExp => new RegExp(`(?:${choices.map(({ source }) => source).join('|')})`);

const PACKAGE = /(?<![\w.])(?:Packages\.)?com\.liferay\.portal\.kernel\.(?:workflow|util)\.(?=[A-Z])/g;
const STATUS = either(
  /WorkflowConstants\.(?:getLabelStatus|toStatus) \( (?:@(?<text>\d+)|WorkflowConstants\.LABEL_(?<label>[A-Z_]+)) \)/,
  /WorkflowConstants\.STATUS_(?<constant>[A-Z_]+)/,
  /(?<number>\d)/,
);
const STATUS_CALL = pattern(
  'gy',
  /WorkflowStatusManagerUtil\.updateStatus \( /,
  STATUS,
  / , workflowContext \) (?:; )*/,
);

/** The statuses that an action's script sets, in order; none if it is empty. Undefined if it does anything else. */
export function statusesOf(script: Element[]): ContentStatus[] | undefined {
  if (!textOf(script, 'script')?.trim() && !languageOf(script).startsWith('function#')) return [];
  const scanned = scan(script);
  if (!scanned) return undefined;
  const code = scanned.code.replace(PACKAGE, '');
  const calls = [...code.matchAll(STATUS_CALL)];
  const statuses = calls.flatMap(({ groups: { text, label, constant, number } = {} }) => {
    const name = text ? scanned.texts[Number(text)] : (label ?? constant)?.toLowerCase().replace('_', '-');
    return CONTENT_STATUSES.filter((status, index) => status === name || String(index) === number);
  });
  const isWhole = calls.map(([call]) => call).join('') === code && statuses.length === calls.length;
  return isWhole && statuses.length <= MOST_STATUSES ? statuses : undefined;
}

const RESULT = /returnValue = @(\d+) (?:; )*/;
const BRANCH = either(RESULT, pattern('', /\{ /, RESULT, /(?:return (?:; )*)?\} /));
const CONSTANT = pattern('', /^/, RESULT, /(?:return (?:; )*)?$/);
const COMPARISON = pattern(
  '',
  /^(?:final )?(?:float(?= \w+ = GetterUtil\.getFloat )|double|def) (?<local>(?!returnValue )[a-z]\w*) = /,
  /GetterUtil\.(?<getter>getFloat|getDouble) \( (?:\( String \) )?workflowContext\.get \( @(?<variable>\d+) \) \) (?:; )*/,
  /if \( (?<compared>\w+) (?<sign>[<>]=?|[=!]=) (?<limit>(?:- )?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?) \) /,
  BRANCH,
  /else /,
  BRANCH,
  /$/,
);

/** A condition's script as CEL. */
export function expressionOf(script: Element[]): string | undefined {
  const scanned = scan(script);
  if (!scanned) return undefined;
  const quoted = (index: string | undefined): string => JSON.stringify(scanned.texts[Number(index)]);
  const code = scanned.code.replace(PACKAGE, '');
  const constant = CONSTANT.exec(code);
  if (constant) return quoted(constant[1]);

  const match = languageOf(script) === 'groovy' ? COMPARISON.exec(code) : null;
  const { local, compared, getter = '', variable, sign = '', limit = '' } = match?.groups ?? {};
  if (!match || local !== compared) return undefined;
  const [yes, no] = match.slice(-4).filter(Boolean);
  const double = limit.replace(' ', '') + (limit.includes('.') ? '' : '.0');
  return `vars.${getter}(${quoted(variable)}) ${sign} ${double} ? ${quoted(yes)} : ${quoted(no)}`;
}

const CEL_TEXT = /\s*("(?:[^"\\\p{Cc}]|\\["\\])*"|'[^'\\\p{Cc}]*')\s*/u;
const CEL_CONSTANT = pattern('u', /^/, CEL_TEXT, /$/);
const CEL_COMPARISON = pattern(
  'u',
  /^\s*vars\.get(Float|Double)\(/,
  CEL_TEXT,
  /\)\s*([<>]=?|[=!]=)\s*(-?[\d.]+)\s*\?/,
  CEL_TEXT,
  /:/,
  CEL_TEXT,
  /$/,
);

function inGroovy(literal = ''): string {
  const text = literal.slice(1, -1).replace(/\\(.)/g, '$1');
  return /["$\\]/.test(text) ? `'${text.replace(/['\\]/g, '\\$&')}'` : `"${text}"`;
}

function sourceOf(expression: string): string | undefined {
  const [, constant] = CEL_CONSTANT.exec(expression) ?? [];
  if (constant) return `returnValue = ${inGroovy(constant)};`;
  const [, kind, variable, sign = '', limit = '', yes, no] = CEL_COMPARISON.exec(expression) ?? [];
  if (!kind) return undefined;
  return [
    'import com.liferay.portal.kernel.util.GetterUtil;\n',
    `${kind.toLowerCase()} value = GetterUtil.get${kind}(workflowContext.get(${inGroovy(variable)}));\n`,
    `if (value ${sign} ${limit}) {\n\treturnValue = ${inGroovy(yes)};\n}`,
    `else {\n\treturnValue = ${inGroovy(no)};\n}`,
  ].join('\n');
}

/** An expression as Groovy, if that would be translated back. */
export function scriptOf(expression: string): Element[] | undefined {
  const script = [leaf('script', sourceOf(expression) ?? ''), leaf('script-language', 'groovy')];
  return expressionOf(script) === undefined ? undefined : script;
}

export function noteScript(script: Element[], place: string, advice: string, note: Note, field?: string): void {
  const kind = languageOf(script) ? `a ${clip(languageOf(script))} script` : 'a script';
  note('error', SCRIPT_UNSUPPORTED, `has ${kind} ${place}, which Runledger does not run; ${advice}`, field);
}
