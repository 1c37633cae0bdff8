const contexts = 'identity|agents|workflows|execution|retrieval';
const pureLibraries =
  '^vm$|node_modules/(zod|lru-cache|@rgrove/parse-xml|@marcbachmann/cel-js|jsonc-parser|safe-stable-stringify|porter2|croner|@orama/stopwords)/';
const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

module.exports = {
  forbidden: [
    rule('no-cycles', 'No module may depend on itself.', {}, { circular: true }),
    rule('resolvable', 'Every import must resolve.', {}, { couldNotResolve: true }),
    rule(
      'contexts-meet-in-contracts',
      'A context imports another only through its contract.',
      { path: `^libs/(${contexts})/` },
      { path: `^libs/(${contexts})/`, pathNot: ['^libs/$1/', '^libs/[^/]+/src/contract/'] },
    ),
    rule(
      'domain-is-pure',
      'domain/ imports no Nest, TypeORM or I/O.',
      { path: '^libs/([^/]+)/src/domain/' },
      { pathNot: ['^libs/$1/src/domain/', '^libs/[^/]+/src/contract/', '^libs/kernel/', pureLibraries] },
    ),
    rule(
      'proof-needs-no-server',
      'proof/ is what an auditor runs: the engine and hashes, with no Nest, database or network.',
      { path: '^libs/execution/src/proof/' },
      {
        pathNot: [
          '^libs/execution/src/(proof|domain)/',
          '^libs/[^/]+/src/contract/',
          '^libs/kernel/',
          '^libs/platform/src/ledger/chain',
          '^crypto$',
          pureLibraries,
        ],
      },
    ),
    rule(
      'contract-is-pure',
      'contract/ imports only contracts and the kernel.',
      { path: '^libs/[^/]+/src/contract/' },
      { pathNot: ['^libs/[^/]+/src/contract/', '^libs/kernel/', pureLibraries] },
    ),
    rule(
      'kernel-stands-alone',
      'The kernel imports nothing of ours and no I/O.',
      { path: '^libs/kernel/' },
      { pathNot: ['^libs/kernel/', pureLibraries] },
    ),
    rule(
      'platform-knows-no-context',
      'The platform imports no context.',
      { path: '^libs/platform/' },
      { path: `^libs/(${contexts})/` },
    ),
    rule('libs-know-no-app', 'Libraries import no application.', { path: '^libs/' }, { path: '^(apps|migrations)/' }),
    rule(
      'server-uses-entries',
      "The server imports a library only by a name in package.json's imports.",
      { path: '^apps/server/' },
      { path: '^libs/', dependencyTypesNot: ['aliased-subpath-import'] },
    ),
    rule(
      'console-uses-contracts',
      'The console imports only contracts and the kernel.',
      { path: '^apps/console/' },
      { path: '^(libs|apps/server)/', pathNot: ['^libs/[^/]+/src/contract/', '^libs/kernel/'] },
    ),
  ],
  options: {
    exclude: '\\.spec\\.ts$',
    doNotFollow: 'node_modules',
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['runledger-source', 'import', 'node', 'default'],
    },
  },
};
