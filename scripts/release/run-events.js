// A run's events have types and no zod schemas, so the compiler is asked what they hold.
import ts from 'typescript';

const SOURCE = 'libs/execution/src/domain/events.ts';
const { TypeFlags } = ts;
const PRIMITIVES = [
  [TypeFlags.StringLike, 'string'],
  [TypeFlags.NumberLike, 'number'],
  [TypeFlags.BooleanLike, 'boolean'],
  [TypeFlags.Null, 'null'],
];

function compile() {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
  const { options } = ts.convertCompilerOptionsFromJson(config.compilerOptions, process.cwd());
  const program = ts.createProgram([SOURCE], { ...options, types: [] });
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(SOURCE));
  return { checker, union: checker.getDeclaredTypeOfSymbol(checker.tryGetMemberInModuleExports('RunEvent', module)) };
}

/**
 * By type, the JSON Schema of `facts` and `data`. It goes no deeper than their fields: further down the stored form
 * has references, which clients never see and which may get new forms.
 */
export function runEventSchemas() {
  const { checker, union } = compile();
  const membersOf = (type) => (type.isUnion() ? type.types : [type]);
  const definedOf = (type) => membersOf(type).filter(({ flags }) => !(flags & TypeFlags.Undefined));

  function objectSchema(type, depth) {
    const fields = checker.getPropertiesOfType(type).map((field) => [field.name, checker.getTypeOfSymbol(field)]);
    const given = fields.filter(([, held]) => definedOf(held).length > 0);
    return {
      type: 'object',
      properties: Object.fromEntries(given.map(([name, held]) => [name, schemaOf(definedOf(held), depth - 1)])),
      required: given.filter(([, held]) => definedOf(held).length === membersOf(held).length).map(([name]) => name),
    };
  }

  function memberSchema(type, depth) {
    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) return {};
    if (type.isStringLiteral()) return { type: 'string', const: type.value };
    const primitive = PRIMITIVES.find(([flags]) => type.flags & flags);
    if (primitive) return { type: primitive[1] };
    if (checker.isArrayLikeType(type)) return { type: 'array' };
    return depth > 0 ? objectSchema(type, depth) : { type: 'object' };
  }

  function schemaOf(members, depth) {
    const texts = new Set(members.map((member) => JSON.stringify(memberSchema(member, depth))));
    const anyOf = [...texts].sort().map((text) => JSON.parse(text));
    return anyOf.length === 1 ? anyOf[0] : { anyOf };
  }

  const namesOf = (event) => membersOf(checker.getTypeOfSymbol(event.getProperty('type'))).map(({ value }) => value);
  return Object.fromEntries(
    [...new Set(union.types.flatMap(namesOf))].map((name) => {
      const forms = union.types.filter((event) => namesOf(event).includes(name));
      return [name, schemaOf(forms, 2)];
    }),
  );
}
