const pending: (() => unknown)[] = [];

/** Runs when the spec file ends, last in first out. */
export function cleanUpLater(action: () => unknown) {
  pending.push(action);
}

export async function cleanUp() {
  for (const action of pending.splice(0).reverse()) await action();
}
