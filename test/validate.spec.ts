import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand } from './support/command.js';
import { inARow } from './support/definitions.js';
import { APPROVAL, withCondition, withNode, withTask } from './support/liferay-files.js';
import { scratchFolder } from './support/store.js';

const service = (delegate: string) =>
  withNode('service', 'work', `<java-delegate>${delegate}</java-delegate>`, ['a', 'b']);
const FILES = {
  'approval.xml': APPROVAL,
  'native.json': JSON.stringify(inARow()),
  'script.xml': withCondition('returnValue = pick()'),
  'nobody.xml': withTask('<labels><label language-id="en_US">Second\u009b look</label></labels>', '<roles/>'),
  'class.xml': service('org.example.Tool#run'),
  'exits.xml': service('javaDelegate#other'),
  'blueprint.json': '{"configuration": {}}',
};
let folder: string;

beforeAll(() => {
  folder = scratchFolder();
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(folder, name), text);
});

describe('runledger validate', () => {
  const validate = (...args: string[]) => runCommand(['validate', ...args], {}, folder);

  it('exits with 0 when every file is valid', async () => {
    expect(await validate('approval.xml', 'native.json')).toMatchObject({
      code: 0,
      stdout: 'approval.xml: valid\nnative.json: valid\n',
    });
  });

  it('gives each error with its line, and exits with 1', async () => {
    const { code, stdout } = await validate('nobody.xml', 'approval.xml');
    expect([code, ...stdout.split('\n').slice(0, 2)]).toEqual([
      1,
      'nobody.xml:3: error: Specify at least one assignment for the Second\\x9b look task node [no-assignees]',
      'nobody.xml: 1 error',
    ]);
  });

  it('goes on after a file that it cannot read, and exits with 2', async () => {
    const { code, stdout } = await validate('--json', 'gone.xml', 'script.xml');
    expect([code, JSON.parse(stdout)]).toMatchObject([
      2,
      {
        valid: false,
        files: [
          { file: 'gone.xml', errors: [{ code: 'unreadable-file' }] },
          { file: 'script.xml', errors: [{ code: 'script-unsupported', node: 'route', line: 3 }] },
        ],
      },
    ]);
  });
});

describe('check:files', () => {
  function check(...rows: string[][]) {
    const index = [['file', 'verdict', 'message'], ...rows].map((row) => `${row.join('\t')}\r\n`);
    writeFileSync(join(folder, 'index.tsv'), `\uFEFF${index.join('')}\r\n`);
    return spawnSync(process.execPath, ['scripts/check-files/main.js', folder], { encoding: 'utf8' });
  }

  it('counts scripts and intended differences apart', () => {
    const { status, stdout } = check(
      ['approval.xml', 'valid'],
      ['blueprint.json', 'valid'],
      ['nobody.xml', 'invalid', '(nobody is assigned)'],
      ['script.xml', 'valid'],
      ['class.xml', 'valid'],
      ['exits.xml', 'invalid', 'The work node cannot have multiple outgoing transitions'],
      ['nobody.xml', 'invalid', 'Specify at least one assignment for the check task node'],
    );
    expect(stdout).toContain('7 files: 3 agree, 1 script-unsupported, 3 differ by design, 0 disagree\n3 round trips');
    expect(status).toBe(0);
  });

  it('fails on another verdict, another message, a script in place of the fault, or a missing file', () => {
    const { status, stdout } = check(
      ['nobody.xml', 'valid'],
      ['approval.xml', 'invalid', 'You must define an end node'],
      ['nobody.xml', 'invalid', 'You must define an end node'],
      ['script.xml', 'invalid', '(a fault)'],
      ['gone.xml', 'valid'],
    );
    expect(stdout).toContain('0 agree, 0 script-unsupported, 0 differ by design, 5 disagree');
    expect(status).toBe(1);
  });
});
