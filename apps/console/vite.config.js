import { defaultClientConditions, defineConfig } from 'vite';

export default defineConfig({
  // Relative to the page's <base>, which the server fills in.
  base: './',
  resolve: { conditions: ['runledger-source', ...defaultClientConditions] },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    // For older browsers light-dark() is rewritten into variables that nothing here sets, and the colour is lost.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    // The Content-Security-Policy takes no font as a data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    license: { fileName: 'assets/licenses.txt' },
    rolldownOptions: {
      // Otherwise each icon and control that two screens share is a request of its own.
      output: {
        codeSplitting: { groups: [{ name: 'controls', test: /@mantine.(core|hooks)|lucide-react/, minShareCount: 2 }] },
      },
      checks: { moduleLevelDirective: false, pluginTimings: false },
    },
  },
});
