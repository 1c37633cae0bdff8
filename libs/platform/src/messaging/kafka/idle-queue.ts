// After its first reply, each connection of kafkajs 2.2.4 looks at its empty queue every millisecond, for ever.
// A request that has to wait asks for a look itself, so none is needed while nothing waits.
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';

const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) schedule.call(this);
};
