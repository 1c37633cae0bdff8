import { Kind, type DocumentNode, type SelectionSetNode } from 'graphql';
import { LIMITS, RunledgerError, type Download, type TextFile } from '#kernel';

/** What a value costs at the least, so that very many small ones add up too. */
const CHARACTERS_PER_VALUE = 32;

const tooLarge = (what: string): RunledgerError => new RunledgerError('too-large', `${what}; ask for less at once`);

/** Counts fields as if fragments were written out: aliases and fragments multiply, so a short text can ask for millions. */
export function requireFewFields({ definitions }: DocumentNode): void {
  const fragments = new Map(
    definitions.flatMap((node) => (node.kind === Kind.FRAGMENT_DEFINITION ? [[node.name.value, node] as const] : [])),
  );
  let fields = 0;
  const count = (set: SelectionSetNode | undefined, depth: number): void => {
    for (const selection of set?.selections ?? []) {
      if (++fields > LIMITS.graphqlFields) throw tooLarge(`The query has more than ${LIMITS.graphqlFields} fields`);
      const isField = selection.kind === Kind.FIELD;
      if (isField && depth > LIMITS.graphqlDepth)
        throw tooLarge(`The query is nested more than ${LIMITS.graphqlDepth} deep`);
      const inner = selection.kind === Kind.FRAGMENT_SPREAD ? fragments.get(selection.name.value) : selection;
      count(inner?.selectionSet, depth + Number(isField));
    }
  };
  for (const node of definitions) if (node.kind === Kind.OPERATION_DEFINITION) count(node.selectionSet, 1);
}

/** What one request has used. */
export class Budget {
  private operations = 0;
  private characters = 0;
  private gathered = 0;

  spendOperation(): void {
    if (++this.operations > LIMITS.graphqlOperations)
      throw tooLarge(`The query needs more than ${LIMITS.graphqlOperations} operations`);
  }

  /** GraphQL cannot stream, so a download is held whole. All of a request's share one bound. */
  async gather({ name, mediaType, pieces }: Download): Promise<TextFile> {
    let text = '';
    for await (const piece of pieces) {
      if ((this.gathered += piece.length) > LIMITS.graphqlReplyLength)
        throw tooLarge(`The reply would be longer than ${LIMITS.graphqlReplyLength} characters`);
      text += piece;
    }
    return { name, mediaType, text };
  }

  spendValue(value: unknown, isJson: boolean): void {
    if (this.characters <= LIMITS.graphqlReplyLength) {
      const size = typeof value === 'string' ? value.length : isJson ? JSON.stringify(value ?? null).length : 0;
      this.characters += CHARACTERS_PER_VALUE + size;
    }
    if (this.characters > LIMITS.graphqlReplyLength)
      throw tooLarge(`The reply would be longer than ${LIMITS.graphqlReplyLength} characters`);
  }
}
