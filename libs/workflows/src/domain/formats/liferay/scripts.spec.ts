import { CEL, celValue } from '../../../contract/index.js';
import { leaf } from './element.js';
import { expressionOf, scriptOf, statusesOf } from './scripts.js';

const script = (source: string, language = 'groovy') => [leaf('script', source), leaf('script-language', language)];
const call = (status: string, prefix = '') =>
  `${prefix}WorkflowStatusManagerUtil.updateStatus(${status}, workflowContext)`;
const PACKAGE = 'com.liferay.portal.kernel.workflow.';
const DENY = call('WorkflowConstants.getLabelStatus("denied")');

it.each([
  [`import ${PACKAGE}WorkflowConstants;\nimport ${PACKAGE}*\n// No\n${DENY}`, ['denied']],
  [call(`Packages.${PACKAGE}WorkflowConstants.toStatus('in-trash')`, `Packages.${PACKAGE}`), ['in-trash']],
  [`${call(`${PACKAGE}WorkflowConstants.\n  STATUS_DRAFT`, PACKAGE)}; /* then */ ${call('1')};`, ['draft', 'pending']],
  [call('WorkflowConstants.getLabelStatus(WorkflowConstants.LABEL_IN_TRASH)'), ['in-trash']],
  [`${DENY}; audit()`, undefined],
  [`if (late) ${DENY}`, undefined],
  [`return; ${DENY}`, undefined],
  [`// \\u000a audit()\n${DENY}`, undefined],
  [`import org.other.WorkflowConstants\n${DENY}`, undefined],
  [`My${DENY}`, undefined],
  [DENY.replace('denied', 'lost'), undefined],
  [DENY.replace('workflowContext', 'other'), undefined],
])('reads the statuses of %j', (source, statuses) => {
  expect(statusesOf(script(source))).toEqual(statuses);
});

const compared = (type = 'float', getter = 'getFloat', test = 'total > 250') =>
  `final ${type} total = GetterUtil.${getter}(workflowContext.get("net total"))\nif (${test}) { returnValue = "big" } else returnValue = 'small';`;

it.each([
  ['returnValue = "go"\nreturn;', '"go"'],
  [`returnValue = 'it\\'s "$5" // off';`, '"it\'s \\"$5\\" // off"'],
  [compared(), 'vars.getFloat("net total") > 250.0 ? "big" : "small"'],
  [compared('def', 'getDouble', 'total<=-0.5'), 'vars.getDouble("net total") <= -0.5 ? "big" : "small"'],
])('translates %j, there and back', (source, expression) => {
  expect(expressionOf(script(source))).toBe(expression);
  expect(expressionOf(scriptOf(expression)!)).toBe(expression);
});

it.each([
  'returnValue = "$next"',
  'returnValue = "a" + "b"',
  'returnValue = "a"; audit()',
  'returnValue = "a"\n.toUpperCase()',
  compared('float', 'getDouble'),
  compared('float', 'getFloat', 'other > 250'),
  compared('float', 'getFloat', 'total > 010'),
  compared('float', 'getFloat', 'total > 1 && late'),
  `${compared()} audit()`,
])('does not translate %j', (source) => {
  expect(expressionOf(script(source))).toBeUndefined();
});

it('translates nothing in a language whose script is a name', () => {
  expect(expressionOf(script('returnValue = "go"', 'java'))).toBeUndefined();
  expect(statusesOf(script('', 'function#audit'))).toBeUndefined();
});

it.each([
  [251, 'big'],
  [' 2.51e2f\n', 'big'],
  // Single precision has no number between this and 250.
  [250.000001, 'small'],
  ['1,000', 'small'],
  [[300], 'small'],
  [undefined, 'small'],
])('compares %j as Liferay would', (value, result) => {
  const vars = celValue(value === undefined ? {} : { 'net total': value });
  expect(CEL.evaluate(expressionOf(script(compared()))!, { vars })).toBe(result);
});
