import { mergeConfig } from 'vite';
import { pageConfig } from '../pages/page-config.js';

/** GraphiQL's style sheet embeds 800 kB of fonts. This page uses the system's, and Monaco brings its own icons. */
const withoutFonts = {
  postcssPlugin: 'eventail:without-fonts',
  AtRule: {
    'font-face'(rule: { remove(): void }) {
      if (String(rule).includes('data:font/')) rule.remove();
    },
  },
};

export default mergeConfig(pageConfig('graphiql'), {
  css: { postcss: { plugins: [withoutFonts] } },
  worker: { format: 'es' },
  build: {
    // The editor is one large chunk, which loads after the page's frame.
    chunkSizeWarningLimit: 4000,
    // "use client" and its like mean nothing in a page without server components.
    rolldownOptions: { checks: { moduleLevelDirective: false } },
  },
});
