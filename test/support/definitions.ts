export const START = { id: 'start', type: 'start' };
export const END = { id: 'end', type: 'end' };

export const variables = (...names: string[]) => names.map((name) => ({ name, type: 'string' }));

/** Start, then the nodes in a row, then End. */
export function inARow(...between: any[]): any {
  const nodes = [START, ...between, END];
  return { nodes, transitions: nodes.slice(1).map((node, index) => ({ from: nodes[index].id, to: node.id })) };
}

/** Each transition is written `from>to`, with a `*` at its end when it is marked as the default. */
export function connected(nodes: any[], transitions: string): any {
  return {
    nodes,
    transitions: (transitions.match(/\S+/g) ?? []).map((text) => {
      const [from, to] = text.replace(/\*$/, '').split('>');
      return { from, to, ...(text.endsWith('*') && { default: true }) };
    }),
  };
}
