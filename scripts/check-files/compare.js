// Where Runledger's language differs from Liferay's on purpose. A rule looks at findings, never at a file's name.

const SCRIPT = 'script-unsupported';

/** By code, the errors that we find in files which Liferay takes. */
const STRICTER = {
  'invalid-delegate': 'a delegate has the form javaDelegate#key, and Liferay also takes a class name',
  'duplicate-transition':
    "a transition's name is unique in its node, and Liferay lets the later one replace the earlier",
  'no-default': 'a state or join with several exits needs a default, and Liferay fails only when it runs',
  'invalid-rag': 'a rag field that does not parse is an error, and Liferay turns the search off in silence',
  'assignment-unsupported': "a task goes to roles, users or the initiator, and Liferay's permissions do not exist here",
  'credentials-in-url': 'no credential may be stored in a definition',
  'inline-token': 'no credential may be stored in a definition',
  'unsupported-filter': 'a blueprint is refused if a filter cannot be honoured, since the search would be wider',
};

const nodeNamed = ({ nodes = [] } = {}, name) => nodes.find(({ id, label }) => id === name || label === name);
const has = ({ errors }, code) => errors.some((error) => error.code === code);

/** Liferay's message, when it stands for a rule that we do not have or word otherwise, and the reason. */
const OTHERWISE = [
  [
    /^The (.*) node cannot have multiple outgoing transitions$/,
    ({ definition }, name) => nodeNamed(definition, name)?.type === 'service',
    'a Service node may have several exits',
  ],
  [
    /must set a "?java-delegate/,
    (verdict) => has(verdict, 'invalid-delegate'),
    'a delegate has the form javaDelegate#key, and the message says so',
  ],
  [
    /^The (.*) node must not have a local URL/,
    ({ definition }, name) => nodeNamed(definition, name)?.url !== undefined,
    'an address is checked when it is called, against what the operator allows',
  ],
  [
    /^The (.*) node has an invalid URL/,
    ({ definition }, name) => /^\/|\{\{/.test(nodeNamed(definition, name)?.url ?? ''),
    'a URL may be relative, or hold variables',
  ],
  [
    /^The (.*) node has an empty notification template$/,
    ({ warnings = [] }) => warnings.some(({ code }) => code === 'empty-template'),
    'an empty template in a timer is a warning',
  ],
  [
    /^Unable to parse definition/,
    ({ definition }) => definition !== undefined,
    "the schema's order is not enforced, and an unknown element or a variables field that does not parse is a warning",
  ],
  [/^(Groovy|Java|DRL) is not allowed/, () => true, 'scripting has no switch: a script is translated or refused'],
];

const corrected = (message) =>
  message.replace('andjoins', 'and joins').replace(' a empty ', ' an empty ').replace(/\.$/, '');

/** Older versions of Liferay name a node or transition by its name, where we give its label. */
function namesInstead({ nodes = [], transitions = [] } = {}, message, listed) {
  const spaced = (text) => ` ${text.replace(/[()]/g, ' ')} `;
  const labelled = [...nodes, ...transitions].filter(({ label }) => label);
  const named = (text, all) =>
    all.reduce((said, { id, name, label }) => said.replace(` ${label} `, () => ` ${id ?? name} `), text);
  return [labelled, ...labelled.map((one) => [one])].some((some) => named(spaced(message), some) === spaced(listed));
}

const result = (outcome, ...reasons) => ({ outcome, reasons });
const messages = (errors) => errors.map(({ message }) => message);

function compareValid({ errors }) {
  const unexplained = errors.filter(({ code }) => code !== SCRIPT && !Object.hasOwn(STRICTER, code));
  if (unexplained.length > 0) return result('disagrees', 'Listed as valid, but:', ...messages(unexplained));
  const reasons = errors.map(({ code, message }) =>
    code === SCRIPT
      ? message.replace(/, which Runledger does not run.*/s, '')
      : `${message}\n      because ${STRICTER[code]}`,
  );
  if (errors.length === 0) return result('agrees');
  return result(errors.every(({ code }) => code === SCRIPT) ? 'script' : 'differs', ...new Set(reasons));
}

function compareInvalid(message, verdict) {
  // A script would make any file invalid, whatever the listed fault.
  const errors = verdict.errors.filter(({ code }) => code !== SCRIPT);
  if (messages(errors).includes(message)) return result('agrees');
  // In brackets the fault is only described, so a reader has to compare.
  if (errors.length > 0 && /^(\(.*\))?$/s.test(message))
    return result('agrees', `Listed as invalid ${message}; found:`, ...messages(errors));
  if (/^Unable to parse definition/.test(message) && errors.length > 0)
    return result('differs', 'The message names the cause:', ...messages(errors));
  if (errors.some((error) => namesInstead(verdict.definition, error.message, message)))
    return result('differs', `${message}\n      but a message names a node by its label`);
  for (const [wording, applies, reason] of OTHERWISE) {
    const match = wording.exec(message);
    if (match && applies(verdict, match[1])) return result('differs', `${message}\n      but ${reason}`);
  }
  const found = errors.length > 0 ? messages(errors) : ['no such error'];
  return result('disagrees', `Listed as invalid: ${message}; found:`, ...found);
}

export const compare = (listed, verdict) =>
  listed.valid ? compareValid(verdict) : compareInvalid(corrected(listed.message), verdict);
