import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';

/** The modules of Node that a source file loads, itself or through others. */
function nodeModulesOf(file, seen = new Set()) {
  if (seen.has(file.href)) return [];
  seen.add(file.href);
  const imports = readFileSync(file, 'utf8').matchAll(/^(?:import|export) (?!type )[^;]*?'([^']+)';$/gm);
  return [...imports].flatMap(([, name]) => {
    if (name.endsWith('.js')) return nodeModulesOf(new URL(name.replace(/js$/, 'ts'), file), seen);
    return name.startsWith('node:') ? [name] : [];
  });
}

test.each(['ai-sdk', 'openai-agents', 'langchain', 'otel'])(
  'eventail/%s imports no module of Node that Edge runtimes lack',
  (name) => {
    const found = nodeModulesOf(new URL(`../../src/adapters/${name}/index.ts`, import.meta.url));
    expect(new Set(found)).toEqual(new Set(['node:async_hooks']));
  },
);
