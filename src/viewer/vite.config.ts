import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  logLevel: 'warn',
  // The content security policy allows files from the server, and nothing inlined.
  build: { outDir: '../../dist/viewer', emptyOutDir: true, assetsInlineLimit: 0 },
});
