/** Thrown by an executor to fail its node. */
export class NodeFailure extends Error {
  constructor(
    readonly code: string,
    cause: string,
  ) {
    super(cause);
  }
}
