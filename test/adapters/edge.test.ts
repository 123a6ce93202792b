import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

/** What a source file uses of Node, itself or through its imports: modules, and members of `process`. */
function nodeApisOf(file, seen = new Set()) {
  if (seen.has(file.href)) return [];
  seen.add(file.href);
  // Comments do not count, nor does the text of a worker's program.
  const code = readFileSync(file, 'utf8').replace(/^\s*(?:\/\/|\/?\*).*|PROGRAM = `[^`]*`/gm, '');
  const imported = [...code.matchAll(/^(?:import|export) (?!type )[^;]*?'([^']+)';$/gm)].flatMap(
    ([, name]) => {
      if (name.endsWith('.js')) return nodeApisOf(new URL(name.replace(/js$/, 'ts'), file), seen);
      return name.startsWith('node:') ? [name] : [];
    },
  );
  return [...imported, ...(code.match(/(?<!-)\bprocess\s*\??\.\w+/g) ?? [])];
}

test.each(['ai-sdk', 'openai-agents', 'langchain', 'otel'])(
  'eventail/%s uses nothing of Node that Edge runtimes lack, except through nodeProcess',
  (name) => {
    const found = nodeApisOf(new URL(`../../src/adapters/${name}/index.ts`, import.meta.url));
    expect(new Set(found)).toEqual(new Set(['node:async_hooks', 'process.env']));
  },
);
