import { config } from 'zod';
import { nonce } from './ui/nonce';

// Both must be set before the rest loads. zod would otherwise try eval, which the Content-Security-Policy reports.
config({ jitless: true });
// Where the scroll lock under a dialog looks for the nonce of its style sheet.
Object.assign(globalThis, { __webpack_nonce__: nonce });

void import('./shell/app');
