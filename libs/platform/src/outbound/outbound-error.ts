export class OutboundError extends Error {
  constructor(
    readonly code:
      'address-refused' | 'host-not-allowed' | 'timeout' | 'response-too-large' | 'bad-redirect' | 'connection-failed',
    message: string,
  ) {
    super(message);
  }
}
