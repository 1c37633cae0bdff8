import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  // Relative to the page's <base>, which the server fills in.
  base: './',
  resolve: { conditions: ['runledger-source', ...defaultClientConditions] },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // The Content-Security-Policy takes no font as a data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: 'assets/licenses.txt' },
    rolldownOptions: { checks: { moduleLevelDirective: false, pluginTimings: false } },
  },
});
