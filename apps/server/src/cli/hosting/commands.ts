import { repeated } from '../options.js';
import { clientCommand, command, connect, exitWith, operatorCommand, program, type Connection } from '../program.js';
import { asOperator } from './operator.js';
import * as tenants from './tenants.js';
import * as users from './users.js';

function addTenantCommands(): void {
  const group = program.command('tenants').description('Create, suspend, move and delete tenants, as the operator');
  const tenant = (usage: string, description: string) => operatorCommand(usage, description, group);
  tenant('list', 'List the tenants').action(async (options: Connection) =>
    tenants.list(await asOperator(options), options),
  );
  tenant('create <code>', "Create a tenant, and print its admin's key")
    .option('--name <name>', 'its name (default: the code)')
    .action(async (code: string, options: tenants.Options) => tenants.create(await asOperator(options), code, options));
  tenant('suspend <code>', "Refuse a tenant's requests, and stop its work where it is").action(
    async (code: string, options: Connection) => tenants.change(await asOperator(options), code, 'suspend', options),
  );
  tenant('resume <code>', 'Let a suspended or imported tenant go on').action(
    async (code: string, options: Connection) => tenants.change(await asOperator(options), code, 'resume', options),
  );
  tenant('quotas <code>', 'Show quotas, or change the given ones; "none" lifts one')
    .option('--tokens <count>', 'in each period')
    .option('--token-period <period>', 'day or month')
    .option('--concurrent-runs <count>', 'queued or running')
    .option('--requests-per-minute <count>', 'also the largest burst')
    .option('--storage-bytes <count>', 'of events, documents and pictures')
    .action(async (code: string, options: tenants.QuotaOptions) =>
      tenants.quotas(await asOperator(options), code, options),
    );
  tenant('usage', 'Add up calls to models, with their tokens and cost')
    .option('--by <fields>', 'some of tenant,day,model', 'tenant')
    .option('--from <day>', 'default: the first of this month (UTC)')
    .option('--to <day>', 'the last day that counts')
    .action(async (options: tenants.UsageOptions) => tenants.usage(await asOperator(options), options));
  tenant('recover <code>', "Print a new admin key for a tenant that has lost its own. The tenant's audit log shows it")
    .option('--user <code>', 'who gets it, and is made an admin (default: admin)')
    .option('--reason <text>', 'for the audit log')
    .action(async (code: string, options: tenants.Options) =>
      tenants.recover(await asOperator(options), code, options),
    );
  tenant('delete <code>', 'Delete a suspended tenant with all that it has. This cannot be undone')
    .option('--confirm <code>', 'the code again; a terminal asks for it')
    .action(async (code: string, options: tenants.Options) => tenants.remove(await asOperator(options), code, options));

  const needs = 'with the settings of serve and RUNLEDGER_EXPORT_PASSPHRASE';
  command('export <code> <file>', `Write a tenant to a new file, ${needs}`, group).action(
    async (code: string, file: string, options: Connection) =>
      (await import('./move.js')).exportTenant(code, file, options),
  );
  command('import <file>', `Load an exported tenant, suspended, ${needs}`, group)
    .option('--code <code>', 'another code than the one that it had')
    .action(async (file: string, options: Connection & { code?: string }) =>
      (await import('./move.js')).importTenant(file, options),
    );
}

function addUserCommands(): void {
  const userGroup = program.command('users').description("Manage your tenant's users");
  const user = (usage: string, description: string) => clientCommand(usage, description, userGroup);
  user('list', 'List the users').action((options: Connection) => users.list(connect(options), options));
  user('put <code>', 'Create a user, or change what is given of one')
    .option('--name <name>', 'default: the code')
    .option('--roles <roles>', 'all their roles, such as builder,hr; "" for none; repeatable', repeated)
    .option('--email <address>', '"" for none')
    .option('--issuer <issuer>', 'with --subject: who they are at sign-in; "" for nobody')
    .option('--subject <subject>', 'their id at that issuer')
    .action((code: string, options: users.UserOptions) => users.put(connect(options), code, options));
  user('disable <code>', "End all of a user's access at once").action((code: string, options: Connection) =>
    users.change(connect(options), code, 'disable', options),
  );
  user('enable <code>', 'Let a disabled user in again').action((code: string, options: Connection) =>
    users.change(connect(options), code, 'enable', options),
  );
  user('delete <code>', 'Delete a user and their keys').action((code: string, options: Connection) =>
    users.remove(connect(options), code, options),
  );

  const keyGroup = program.command('keys').description("Manage users' API keys");
  const keys = (usage: string, description: string) => clientCommand(usage, description, keyGroup);
  keys('list <user>', "List a user's keys").action((code: string, options: Connection) =>
    users.listKeys(connect(options), code, options),
  );
  keys('issue <user>', 'Make a key, and print it this once')
    .option('--name <name>', 'what it is for')
    .option('--expires-at <time>', 'a time, or a day at whose start (UTC) it ends')
    .option('--permissions <names>', 'only these of the user\'s, such as "runs:read"; repeatable', repeated)
    .action((code: string, options: users.KeyOptions) => users.issueKey(connect(options), code, options));
  keys('revoke <user> <id>', 'Revoke a key').action((code: string, id: string, options: Connection) =>
    users.revokeKey(connect(options), code, id, options),
  );
}

function addSecretKeyCommands(): void {
  const group = program.command('secret-key').description('Replace RUNLEDGER_SECRET_KEY, with the settings of serve');
  command('rotate', 'Encrypt all that the previous key did with the new one. Nothing is lost', group).action(
    async (options: Connection) => exitWith((await import('./secret-key.js')).rotate(options)),
  );
  command('reset', 'List the secrets that a lost key takes with it and, once confirmed, give them up', group)
    .option('--confirm <word>', 'the word that the list ends with')
    .action(async (options: Connection & { confirm?: string }) =>
      exitWith((await import('./secret-key.js')).reset(options)),
    );
}

export function addHostingCommands(): void {
  addTenantCommands();
  addUserCommands();
  addSecretKeyCommands();
}
