import { RunMetrics } from '../../infra/monitoring/run-metrics.js';
import { QueueGauges } from './queue-gauges.js';

export const MONITORING_PROVIDERS = [QueueGauges, RunMetrics];
