import { transportContract } from '../../../../test/support/transport-contract.js';
import { InProcessTransport } from './in-process-transport.js';

describe('the in-process transport', () => transportContract(() => new InProcessTransport()));
