import { mergeConfig } from 'vite';
import { pageConfig } from '../pages/page-config.js';

/** GraphiQL's style sheet embeds 700 kB of text fonts. Like the viewer, this page uses the system's. */
const withoutFonts = {
  postcssPlugin: 'eventail:without-fonts',
  AtRule: {
    'font-face'(rule: { remove(): void }) {
      if (/Roboto|Fira Code/.test(String(rule))) rule.remove();
    },
  },
};

export default mergeConfig(pageConfig('graphiql'), {
  css: { postcss: { plugins: [withoutFonts] } },
  worker: { format: 'es' },
  // The editor is one large chunk, which loads after the page's frame.
  build: { chunkSizeWarningLimit: 4000 },
});
