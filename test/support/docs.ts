import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const read = (path) => readFileSync(join(ROOT, path), 'utf8');

/** The text of each of a page's code blocks in one language. */
export function blocks(page, language) {
  const found = read(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'));
  return [...found].map(([, text]) => text);
}

/** The commands of a page's `console` blocks, each with the output that the page shows for it. */
export function commands(page) {
  return blocks(page, 'console').flatMap((text) =>
    text
      .split(/^\$ /m)
      .slice(1)
      .map((part) => ({ command: part.split('\n', 1)[0], output: part.slice(part.indexOf('\n') + 1) })),
  );
}
