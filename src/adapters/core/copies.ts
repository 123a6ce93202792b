// A package that is published for both `import` and `require` is two sets of classes, and one process may use
// both: an application that imports LangChain, say, with a library that requires it.
import { nodeProcess } from '../../core/node-process.js';

/** The files of the functions that led here: Eventail's own, and then the application's. */
function callers(): string[] {
  const frames = new Error().stack?.matchAll(/^ +at (?:.*? \(|async )?(.+):\d+:\d+\)?$/gm) ?? [];
  return [...frames].map(([, file]) => file as string);
}

/** The `require` of a package, as the first of the callers finds it, or else the working directory. */
function requireFor(name: string): NodeJS.Require | undefined {
  // A bundler leaves this alone. What it has bundled cannot be reached, and need not be.
  const node = nodeProcess();
  if (!node) return undefined;
  const { createRequire } = node.getBuiltinModule('node:module');
  for (const place of [...callers(), `${node.cwd()}/`]) {
    try {
      const require = createRequire(place);
      return createRequire(require.resolve(name));
    } catch {
      // The package is not installed there.
    }
  }
  return undefined;
}

export interface Copies {
  /** A module that resolves to a file in the package's folder of built files. */
  entry: string;
  /** The application's dependency through which `entry` is found, if that is another package. */
  through?: string;
  /** The endings of its files for `require` and for `import`. */
  endings: [string, string];
  /** Paths from the folder of `entry`, without endings. Loading them must have no side effects. */
  files: string[];
}

/**
 * The exports of some files of an installed package, joined, for each of its two copies. The files are loaded now,
 * so that their classes can be wrapped before the application first uses them.
 */
export function copiesOf<Exports>({ entry, through = entry, endings, files }: Copies): Exports[] {
  const require = requireFor(through);
  if (!require) return [];
  return endings.flatMap((ending) => {
    try {
      const folder = require.resolve(entry).replace(/[^\\/]*$/, '');
      return Object.assign({}, ...files.map((file) => require(folder + file + ending)));
    } catch {
      // Another version has other files. The copy that `instrument` was given is wrapped all the same.
      return [];
    }
  });
}
