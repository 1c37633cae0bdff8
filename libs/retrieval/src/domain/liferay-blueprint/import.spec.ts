import fc from 'fast-check';
import { RunledgerError } from '#kernel';
import { BlueprintFields } from '../../contract/index.js';
import { importBlueprint } from './import.js';

const entries = (...queryEntries: object[]) => ({ queryConfiguration: { queryEntries } });
const element = (title: string, entry: object) => ({ sxpElement: { title }, configurationEntry: entries(entry) });
const clause = (occur: string, query: unknown, more = {}) => element('One', { clauses: [{ occur, query }], ...more });
const imported = (file: unknown) => importBlueprint('mine', file as any);
const messages = (findings: { message: string }[] = []) => findings.map(({ message }) => message);
const containing = (...texts: string[]) => texts.map((text) => expect.stringContaining(text));
function errors(file: unknown) {
  try {
    imported(file);
  } catch (error) {
    return messages((error as RunledgerError).findings ?? [error as Error]);
  }
}

const RED = { term: { colour: 'red' } };
const IS_RED = { field: 'colour', anyOf: ['red'] };

describe('the file', () => {
  const blueprint = (code: string) => ({ externalReferenceCode: code, title: `The ${code}`, configuration: {} });

  it('may be a blueprint, its configuration, a list of instances, one instance or an element', () => {
    const one = clause('filter', RED);
    const configuration = one.configurationEntry;
    const files = [
      { elementInstances: [one] },
      { configuration },
      configuration,
      [one],
      one,
      { elementDefinition: { configuration } },
    ];
    for (const file of files) expect(imported(file)).toMatchObject({ filters: [IS_RED], warnings: [] });
  });

  it('gives the blueprint with the code, or the only one', () => {
    const { title, warnings } = imported([blueprint('other'), blueprint('mine')]);
    expect([title, messages(warnings)]).toEqual(['The mine', containing('Only "mine" is imported, of the 2')]);
    expect(imported({ items: [blueprint('other')] })).toMatchObject({ title: 'The other', warnings: [] });
    expect(errors([blueprint('a'), blueprint('b')])).toEqual(containing('"a", "b"'));
    expect(errors([blueprint('mine'), blueprint('mine')])).toEqual(containing('exactly one'));
  });

  it.each([[[]], [[1]], [{ title_i18n: {} }], [{ configuration: {}, filters: [] }], [{ elementInstances: [{}] }]])(
    'is refused if it is %j',
    (file) => expect(errors(file)).toHaveLength(1),
  );

  const red = clause('filter', RED);
  it.each<[object, string]>([
    [{ items: [blueprint('mine')], filters: [IS_RED] }, 'filters'],
    [[{ title: 'Native', filters: [IS_RED] }], 'filters'],
    [{ elementDefinition: { configuration: {} }, elementInstances: [red] }, 'elementInstances'],
    [{ configuration: {}, ElementInstances: [red] }, 'ElementInstances'],
    [{ elementInstances: [], ...red.configurationEntry }, 'queryConfiguration'],
    [{ configuration: red.configurationEntry.queryConfiguration }, 'queryEntries'],
    [{ configuration: { generalConfiguration: { SearchableAssetTypes: ['Blog'] } } }, 'SearchableAssetTypes'],
    [[{ ...red, configuration: red.configurationEntry }], 'configuration'],
  ])('is refused where a filter lies out of place: %j', (file, key) => {
    expect(errors(file)).toEqual(containing(`"${key}"`));
  });

  it('warns of what it does not know in an instance, and of an aggregation of any name', () => {
    const configuration = { aggregationConfiguration: { aggs: { scope: { terms: { field: 'site' } } } } };
    const { warnings } = imported({ configuration, elementInstances: [{ ...red, id: 3, type: 10, pinned: true }] });
    expect(messages(warnings)).toEqual(containing('aggregationConfiguration', 'pinned'));
  });

  it('gives the title, types and scope, and a warning for each setting that is ignored', () => {
    const generalConfiguration = { searchableAssetTypes: ['Blog'], scope: ['HQ'], clauseContributorsIncludes: ['*'] };
    const { warnings, ...fields } = imported({
      title_i18n: { de_DE: 'Neues', en_US: 'News' },
      schemaVersion: '1.1',
      configuration: {
        generalConfiguration,
        highlightConfiguration: { fields: {} },
        sortConfiguration: { sorts: [{ modified: 'desc' }] },
        queryConfiguration: { applyIndexerClauses: false, queryEntries: [{ rescores: [{ query: RED }] }] },
      },
    });
    const filters = [{ field: 'scopeGroupExternalReferenceCode', anyOf: ['HQ'] }];
    expect(fields).toEqual({ code: 'mine', title: 'News', types: ['Blog'], filters, boosts: [] });
    expect(messages(warnings)).toEqual(containing('applyIndexerClauses', 'rescores', 'sortConfiguration'));
  });

  it.each([
    [{ generalConfiguration: { searchableAssetTypes: ['Article&&HQ&&Memo'] } }, 'subtype'],
    [{ generalConfiguration: { scope: 'HQ' } }, 'must be a list'],
    [{ generalConfiguration: { queryString: 'memo' } }, 'queryString'],
    [{ indexConfiguration: { indexName: 'shop' } }, 'another index'],
    [entries({ Clauses: [{ query: RED }] }), 'Clauses'],
    [entries({ clauses: [{ occur: 'should', parent: 'p', query: RED }] }), 'parent'],
    [entries({ clauses: [{ occur: 'never', query: RED }] }), 'never'],
  ])('is refused with the configuration %j', (configuration, cause) => {
    expect(errors({ configuration })).toEqual(containing(cause));
  });
});

describe('a filter', () => {
  const wrapped = { wrapper: { query: Buffer.from(JSON.stringify(RED)).toString('base64') } };
  const on = (bounds: object) => ({ range: { on: bounds } });

  it.each<[string, unknown, object[]]>([
    ['must', JSON.stringify(RED), [IS_RED]],
    ['FILTER', wrapped, [IS_RED]],
    ['filter', { match_all: {} }, []],
    ['filter', { terms: { entryClassName: ['Blog'], boost: 2 } }, [{ field: 'type', anyOf: ['Blog'] }]],
    ['must_not', { term: { 'assetTagNames.raw': { value: 7 } } }, [{ field: 'tags', noneOf: ['7'] }]],
    ['must_not', { terms: { id: ['12', 3, true] } }, [{ field: 'id', noneOf: ['12', 12, '3', 3, 'true', true] }]],
    ['filter', { term: { id: '9007199254740993' } }, [{ field: 'id', anyOf: ['9007199254740993'] }]],
    ['must_not', on({ gt: '1', lte: 5 }), [{ field: 'on', notInRange: { gt: 1, lte: 5 } }]],
    ['filter', on({ from: 1, to: null, include_lower: false }), [{ field: 'on', range: { gt: 1 } }]],
    ['filter', on({ lte: 20250131235959 }), [{ field: 'on', range: { lte: '2025-01-31T23:59:59.999Z' } }]],
    ['filter', on({ lte: '20250131', format: 'yyyyMMdd' }), [{ field: 'on', range: { lte: '2025-01-31' } }]],
    ['filter', on({ gte: 60, format: 'epoch_second' }), [{ field: 'on', range: { gte: '1970-01-01T00:01:00.000Z' } }]],
    ['filter', { bool: { filter: RED, should: { fuzzy: {} } } }, [IS_RED]],
    ['filter', { bool: { should: [RED, { term: { colour: 'tan' } }] } }, [{ field: 'colour', anyOf: ['red', 'tan'] }]],
    [
      'filter',
      { bool: { should: [RED, { exists: { field: 'size' } }], minimum_should_match: '100%' } },
      [IS_RED, { field: 'size', exists: true }],
    ],
    [
      'must_not',
      { bool: { must: [RED, { exists: { field: 'size' } }] } },
      [{ field: 'colour', noneOf: ['red'], or: [{ field: 'size', exists: false }] }],
    ],
  ])('%s %j is kept', (occur, query, filters) => {
    expect(imported([clause(occur, query)])).toEqual(expect.objectContaining({ filters, warnings: [] }));
  });

  it.each<[unknown, string]>([
    [{ multi_match: { query: 'x' } }, 'multi_match'],
    [{ multi_match: { query: '${keywords}' } }, 'remove it if'],
    [{ function_score: { min_score: 0 } }, 'min_score'],
    [{ term: { userId: '${user.id}' } }, '${user.id}'],
    [{ terms: { groupId: '${user.group_ids}' } }, '${user.group_ids}'],
    [{ term: { 'name_${context.language_id}': 'x' } }, '${context.language_id}'],
    [{ term: { size: '${configuration.size}' } }, 'has no value'],
    [{ term: { title_en_US: 'x' } }, 'searched text'],
    [{ term: { type: 'x' } }, 'entryClassName'],
    [{ term: { colour: { value: 'x', case_insensitive: true } } }, 'case_insensitive'],
    [on({ gte: 'now-1d' }), 'fixed dates'],
    [{ range: { createDate: { gte: '20251301000000' } } }, 'fixed dates'],
    [on({ gte: '2025-01-01', time_zone: '+02:00' }), 'time zone'],
    [on({ gte: '01/02/2025', format: 'dd/MM/yyyy' }), 'date format'],
    [{ bool: { should: [RED], minimum_should_match: '2<50%' } }, 'minimum_should_match'],
    ['{"term": ', 'not valid JSON'],
    ['{"term": {"id": 9007199254740993}}', 'too large'],
    [{}, 'exactly one key'],
  ])('%j is an error, and as a boost a warning', (query, cause) => {
    for (const occur of ['filter', 'must', 'must_not'])
      expect(errors([clause(occur, query)])).toEqual(containing(cause));
    const { boosts, warnings } = imported([clause('should', query)]);
    expect([boosts, messages(warnings)]).toEqual([[], containing(cause)]);
  });

  it('on a placeholder warns, unless it should exclude', () => {
    const query = { term: { category: '[$CATEGORY_ID:news$]' } };
    expect(imported([clause('filter', query)]).warnings).toMatchObject([{ code: 'placeholder' }]);
    expect(errors([clause('must_not', query)])).toEqual(containing('would exclude nothing'));
  });

  it('may be a post-filter, where a should selects unless something else does', () => {
    const post = (occur: string, query: object) => element('Post', { postFilterClauses: [{ occur, query }] });
    const tan = post('should', { term: { colour: 'tan' } });
    expect(imported([post('should', RED), tan]).filters).toEqual([{ field: 'colour', anyOf: ['red', 'tan'] }]);
    expect(imported([post('must', RED), tan])).toMatchObject({
      filters: [IS_RED],
      warnings: [{ code: 'not-applied' }],
    });
    expect(errors([post('should', { fuzzy: {} }), tan])).toEqual(containing('fuzzy'));
  });

  const signedIn = (value: unknown) => ({ equals: { parameterName: 'user.is_signed_in', value } });
  const byRole = { contains: { parameterName: 'user.role_ids', value: 5 } };

  it.each<[object, boolean]>([
    [{ enabled: false }, false],
    [{ condition: {} }, true],
    [{ condition: signedIn(true) }, true],
    [{ condition: signedIn('false') }, false],
    [{ condition: { not: signedIn(false) } }, true],
    [{ condition: { anyConditions: [byRole, signedIn(true)] } }, true],
    [{ condition: { allConditions: [byRole, signedIn(false)] } }, false],
  ])('under %j applies: %j', (more, applies) => {
    const expected = applies
      ? { filters: [IS_RED], warnings: [] }
      : { filters: [], warnings: [{ code: 'not-applied' }] };
    expect(imported([clause('filter', RED, more)])).toMatchObject(expected);
  });

  it('under a condition that cannot be evaluated is an error, and a boost a warning', () => {
    const condition = { allConditions: [{ not: byRole }, signedIn(true)] };
    expect(errors([clause('filter', RED, { condition })])).toEqual(containing('user.role_ids'));
    expect(imported([clause('should', RED, { condition })])).toMatchObject({
      boosts: [],
      warnings: [{ code: 'unsupported-boost' }],
    });
  });
});

it('fills a template from the form and its defaults', () => {
  const fields = [
    { name: 'field', type: 'fieldMapping' },
    { name: 'values', type: 'multiselect' },
    { name: 'from', type: 'date' },
    { name: 'since', type: 'date' },
    { name: 'to', type: 'date', typeOptions: { nullable: true } },
    { name: 'size', type: 'number', defaultValue: 0 },
    { name: 'occur', type: 'select', defaultValue: 'filter' },
    { name: 'query', type: 'json' },
  ];
  const clauses = [
    { query: { terms: { '${configuration.field}': '${configuration.values}' } } },
    { query: { range: { createDate: { gte: '${configuration.from}', lt: '${configuration.to}' } } } },
    { query: { range: { modified: { gte: '${configuration.since}' } } } },
    { query: { range: { size: { gt: '${configuration.size}' } } } },
    { occur: '${configuration.occur}', query: '${configuration.query}' },
  ];
  const elementDefinition = { configuration: entries({ clauses }), uiConfiguration: { fieldSets: [{ fields }] } };
  const uiConfigurationValues = {
    field: { field: 'topic.raw', locale: 'en_US', languageIdPosition: 5 },
    values: [{ label: 'Tax', value: 'tax' }],
    from: '2025-03-01',
    since: 86400,
    to: '',
    occur: 'must_not',
    query: JSON.stringify(RED),
  };
  const { filters } = imported([{ sxpElement: { elementDefinition }, uiConfigurationValues }]);
  expect(imported({ elementDefinition, uiConfigurationValues }).filters).toEqual(filters);
  expect(filters).toEqual([
    { field: 'topic_en_US.raw', anyOf: ['tax'] },
    { field: 'createDate', range: { gte: '2025-03-01T00:00:00.000Z' } },
    { field: 'modified', range: { gte: '1970-01-02T00:00:00.000Z' } },
    { field: 'size', range: { gt: 0 } },
    { field: 'colour', noneOf: ['red'] },
  ]);
});

describe('boosts', () => {
  const by = (boost: unknown) => ({ term: { colour: { value: 'red', boost } } });
  const weights = (...boosts: unknown[]) =>
    imported(boosts.map((b) => clause('should', by(b)))).boosts.map((b) => b.weight);

  it('keep their order, and together at most double a score', () => {
    expect([weights(10), weights('30'), weights(0)]).toEqual([[1.5], [1.75], []]);
    const many = weights(0.5, 5, 100, 1000, 1e300);
    expect([1, ...many]).toEqual([...new Set([1, ...many])].sort());
    expect(many.reduce((a, b) => a * b)).toBeCloseTo(2, 3);
  });

  it('by function are left out, and what the function_score selects is kept', () => {
    const gauss = { modified: { scale: '9d' } };
    const cases: [string, object, object[]][] = [
      ['should', { gauss }, []],
      ['must', { gauss }, []],
      ['must', { gauss, query: RED }, [IS_RED]],
    ];
    for (const [occur, options, expected] of cases) {
      const { filters, boosts, warnings } = imported([clause(occur, { function_score: options })]);
      expect([filters, boosts, messages(warnings)]).toEqual([expected, [], containing('function_score')]);
    }
  });

  it('are found in bool queries', () => {
    const boosts = [{ ...IS_RED, weight: 1.5 }];
    expect(imported([clause('should', { bool: { should: [by(5)], boost: 2 } })]).boosts).toEqual(boosts);
    expect(imported([clause('must', { bool: { filter: RED, should: by(10) } })]).boosts).toEqual(boosts);
    const both = imported([clause('should', { bool: { must: [RED, { term: { size: 1 } }] } })]);
    expect(both).toMatchObject({ boosts: [], warnings: [{ code: 'unsupported-boost' }] });
  });
});

describe('outsized and damaged files', () => {
  const times = <T>(length: number, make: (n: number) => T) => Array.from({ length }, (_, n) => make(n));

  it('are refused where they pass a limit', () => {
    const pairs = times(40, (n) => ({ bool: { must: [{ term: { [`a${n}`]: 1 } }, { term: { [`b${n}`]: 1 } }] } }));
    expect(errors([clause('filter', { bool: { should: pairs } })])).toEqual(containing('more than 50 filters'));
    expect(errors(times(51, () => clause('filter', RED)))).toEqual(containing('at most 50 filters'));
    expect(errors(times(500, () => clause('filter', {})))).toHaveLength(101);
    expect(errors([clause('filter', '['.repeat(100_000) + ']'.repeat(100_000))])).toEqual(containing('nested'));
    const configurationEntry = { padding: '${configuration.x}'.repeat(10_000) };
    const uiConfigurationValues = { x: 'x'.repeat(1_000_000) };
    expect(errors([{ configurationEntry, uiConfigurationValues }])).toEqual(containing('100000 values'));
  });

  it('give a valid blueprint or a refusal, whichever part is replaced', () => {
    const query = { bool: { must: RED, should: [{ terms: { id: [1] } }], must_not: { range: { n: { gt: 1 } } } } };
    const good = {
      configuration: { generalConfiguration: { searchableAssetTypes: ['a'], scope: ['b'] } },
      elementInstances: [clause('must', query)],
    };
    fc.assert(
      fc.property(fc.nat(32), fc.jsonValue({ maxDepth: 2 }), (place, junk) => {
        let n = 0;
        const file = JSON.parse(JSON.stringify(good, (_, value) => (n++ === place ? junk : value)));
        let blueprint;
        try {
          blueprint = imported(file);
        } catch (error) {
          return void expect(error).toBeInstanceOf(RunledgerError);
        }
        expect(BlueprintFields.safeParse(blueprint).error).toBeUndefined();
      }),
      { seed: 4, numRuns: 1000 },
    );
  });
});
