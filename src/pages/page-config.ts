import { readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { brotliCompress, constants, gzip } from 'node:zlib';
import type { Plugin, UserConfig } from 'vite';

/** Brotli's top quality would save another tenth, and take ten times as long. */
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } };

async function compress(file: string): Promise<void> {
  const bytes = await readFile(file);
  await Promise.all([
    promisify(brotliCompress)(bytes, BROTLI).then((packed) => writeFile(`${file}.br`, packed)),
    promisify(gzip)(bytes).then((packed) => writeFile(`${file}.gz`, packed)),
  ]);
  await rm(file);
}

/** Replaces each built file with its `.br` and `.gz`, which are what the server sends. */
const compressed: Plugin = {
  name: 'eventail:compress',
  async writeBundle({ dir = '' }) {
    const assets = (await readdir(join(dir, 'assets'))).filter((name) => !/\.(?:br|gz)$/.test(name));
    const files = ['index.html', ...assets.map((name) => join('assets', name))];
    await Promise.all(files.map((file) => compress(join(dir, file))));
  },
};

/** How Vite builds the page in `src/<name>`. */
export function pageConfig(name: string): UserConfig {
  return {
    // Relative addresses work under a proxy's path prefix.
    base: './',
    logLevel: 'warn',
    plugins: [compressed],
    build: {
      outDir: `../../dist/${name}`,
      emptyOutDir: true,
      // The content security policy allows files from the server, and nothing inlined.
      assetsInlineLimit: 0,
      reportCompressedSize: false,
      license: { fileName: 'LICENSES.md' },
    },
  };
}
