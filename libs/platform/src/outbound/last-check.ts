import type { Dispatcher } from 'undici';

export type LastCheck = () => boolean;

/**
 * Asks a request's `opaque`, a `LastCheck`, at the last moment: when its connection stands and its bytes are about to be
 * written. A process can be frozen for any time between deciding on a call and having a connection for it.
 */
export function withLastCheck(dispatcher: Dispatcher): Dispatcher {
  return dispatcher.compose((dispatch) => (options, handler) => {
    const maySend = (options as { opaque?: LastCheck }).opaque;
    return dispatch(options, {
      onRequestStart(controller, context: unknown) {
        if (maySend?.() === false) controller.abort(new Error('The call was held back'));
        else handler.onRequestStart?.(controller, context);
      },
      onResponseStart: (...args) => handler.onResponseStart?.(...args),
      onResponseData: (...args) => handler.onResponseData?.(...args),
      onResponseEnd: (...args) => handler.onResponseEnd?.(...args),
      onResponseError: (...args) => handler.onResponseError?.(...args),
    });
  });
}
