import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ServerOptions } from '../server/options.js';

/** The options that a configuration module exports, as its default or by name. */
export async function loadConfig(file: string): Promise<ServerOptions> {
  try {
    const { default: main, ...named } = await import(pathToFileURL(resolve(file)).href);
    return main ?? named;
  } catch (error) {
    throw new Error(`Cannot load the configuration ${file}: ${(error as Error).message}`);
  }
}
