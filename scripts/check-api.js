// Fuzzes a throwaway installation with Schemathesis, which must be on the PATH. docs/api.md has the method.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withInstallation } from '../bench/installation.js';

const CHECKS = 'not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance';
const OF_OPERATOR = '^/v1/(tenants|installation|parked-messages)';
/** Streams that never end by themselves. */
const ENDLESS = ['agentInstanceEvents', 'runStream'];
/** They may shut the fuzzer itself out, so they come last. */
const LOCKING = ['revokeKey', 'deleteUser', 'disableUser', 'putUser'];
const each = (option, names) => names.flatMap((name) => [option, name]);

// Whatever address is made up, the call ends here.
const nowhere = createServer((socket) => socket.destroy());
await once(nowhere.listen(0, '127.0.0.1'), 'listening');
const proxy = `http://127.0.0.1:${nowhere.address().port}`;
const env = { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, RUNLEDGER_FAILED_SIGN_INS_PER_MINUTE: '100000' };
const folder = mkdtempSync(join(tmpdir(), 'runledger-fuzz-'));

async function furnish(call) {
  await call('PUT', '/v1/allowed-hosts', { hosts: [] });
  await call('PUT', '/v1/users/mine', { name: 'Mine', roles: [] });
  await call('PUT', '/v1/documents/mine', { title: 'Mine', text: 'Some text', readers: 'everyone' });
  for (const kind of ['data-sources', 'blueprints']) await call('PUT', `/v1/${kind}/mine`, { title: 'Mine' });
  await call('PUT', '/v1/agents/mine', { title: 'Mine', inputVariables: [], outputVariable: 'response' });
  await call('PUT', '/v1/triggers/mine', { type: 'webhook', agent: 'mine', user: 'mine' });
  await call('PUT', '/v1/webhooks/mine', { url: 'https://nowhere.invalid', active: false });
  return (await call('POST', '/v1/runs', { agent: 'mine', wait: 10 })).id;
}

await withInstallation({ env }, async ({ call, server, adminKey, operatorKey }) => {
  async function fuzz(key, settings, ...selection) {
    writeFileSync(join(folder, 'schemathesis.toml'), settings);
    const args = ['run', `${server.url}/openapi.json`, '--checks', CHECKS, '--header', `Authorization: Bearer ${key}`];
    const more = [
      '--phases',
      'coverage,fuzzing',
      '--seed',
      '1',
      '--continue-on-failure',
      '--request-timeout',
      '60',
      ...process.argv.slice(2),
    ];
    const [code] = await once(
      spawn('schemathesis', [...args, ...selection, ...more], { cwd: folder, stdio: 'inherit' }),
      'exit',
    );
    process.exitCode ||= code;
  }
  const run = await furnish(call);
  const ofTenant = ['--exclude-path-regex', OF_OPERATOR, ...each('--exclude-operation-id', ENDLESS)];
  // First on things that exist, since a made-up name ends most requests at a 404.
  const known = `[parameters]\n"path.code" = "mine"\n"path.source" = "mine"\n"path.id" = "${run}"\n`;
  await fuzz(adminKey, known, ...ofTenant, '--exclude-method', 'DELETE', '--exclude-operation-id', 'eraseRun');
  await fuzz(adminKey, '', ...ofTenant, ...each('--exclude-operation-id', LOCKING));
  await fuzz(adminKey, '', ...each('--include-operation-id', LOCKING));
  await fuzz(operatorKey, '', '--include-path-regex', OF_OPERATOR);
}).finally(() => {
  nowhere.close();
  rmSync(folder, { recursive: true });
});
