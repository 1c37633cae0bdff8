export class OutboundError extends Error {
  constructor(
    readonly code:
      'address-refused' | 'host-not-allowed' | 'timeout' | 'response-too-large' | 'bad-redirect' | 'connection-failed',
    message: string,
    /** The guard kept the call in, so the far side is not at fault. */
    readonly refused = code === 'address-refused',
  ) {
    super(message);
  }
}
