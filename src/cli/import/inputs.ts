import { readdirSync, statSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { EVENT_LOG_FILE } from '../../ingest/chimera/saved-records.js';
import { openSource, type Source } from './source.js';

/** In a folder, only files with such a name are looked into. */
const READ_FILE = /\.(?:(?:json|jsonl|ndjson|sse|csv)(?:\.gz|\.zst)?|parquet)$/i;
/** Claude Code keeps the large results of tools in `tool-results`. They may look like anything. */
const SKIPPED_FOLDERS = ['node_modules', '.git', 'tool-results'];

/** What is read from beginning to end, in one format. */
export interface InputFile {
  name: string;
  /** Its size and the time of its last change when it was found; 0 for anything but a file. */
  bytes: number;
  modifiedMs: number;
  isPipe: boolean;
  open(): Promise<Source>;
  /** How a message names a line of the source. */
  locate(line: number): string;
}

/** What gets one line of counts. */
export interface Input {
  name: string;
  isFolder: boolean;
  files: InputFile[];
  /** The files in a folder that their names rule out. */
  others: string[];
}

/** Opening the path will say what is wrong with it. */
function statOf(path: string) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

function fileAt(path: string): InputFile & { createdMs: number } {
  const name = path === '-' ? 'stdin' : path;
  const stats = path === '-' ? undefined : statOf(path);
  const { size = 0, mtimeMs = 0, birthtimeMs = 0 } = stats?.isFile() ? stats : {};
  return {
    name,
    bytes: size,
    modifiedMs: mtimeMs,
    isPipe: !stats?.isFile(),
    createdMs: birthtimeMs || mtimeMs,
    open: () => openSource(path),
    locate: (line) => `${name}:${line}`,
  };
}

const numberOf = (path: string) => Number(EVENT_LOG_FILE.exec(basename(path))?.[1]);

/** Chimera's event log has a file for each event, in a folder named for the session. They share their runs and clock. */
function eventLog(folder: string, paths: string[]): InputFile {
  const files: { path: string; firstLine: number }[] = [];
  return {
    name: folder,
    bytes: 0,
    modifiedMs: 0,
    isPipe: false,
    async open() {
      const texts: Buffer[] = [];
      let [firstLine, writtenAt] = [1, 0];
      for (const path of paths.toSorted((a, b) => numberOf(a) - numberOf(b))) {
        const text = Buffer.concat([await readFile(path), Buffer.from('\n')]);
        texts.push(text);
        files.push({ path, firstLine });
        firstLine += text.toString('latin1').split(/\r\n?|\n/).length - 1;
        writtenAt = Math.round((await stat(path)).mtimeMs * 1000);
      }
      // Every event has a random id in it, so no two logs begin alike.
      const bytes = texts.reduce((sum, text) => sum + text.length, 0);
      return {
        identity: '',
        bytes,
        writtenAt,
        preview: () => texts,
        read: () => texts,
        close() {},
      };
    },
    locate(line) {
      const file = files.findLast(({ firstLine }) => firstLine <= line);
      return file ? `${file.path}:${line - file.firstLine + 1}` : folder;
    },
  };
}

/** The files in a folder and in those below it. Links to folders are not followed, since they may form a circle. */
function* filesIn(folder: string, onError: (error: Error) => void): Generator<string> {
  try {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isFile() || (entry.isSymbolicLink() && statOf(path)?.isFile())) yield path;
      else if (entry.isDirectory() && !SKIPPED_FOLDERS.includes(entry.name)) yield* filesIn(path, onError);
    }
  } catch (error) {
    onError(error as Error);
  }
}

const isInEventLog = (path: string) => EVENT_LOG_FILE.test(basename(path));

function eventLogsAmong(paths: readonly string[]): InputFile[] {
  const logs = new Map<string, string[]>();
  for (const path of paths.filter(isInEventLog))
    if (!logs.get(dirname(path))?.push(path)) logs.set(dirname(path), [path]);
  return [...logs].map(([folder, files]) => eventLog(folder, files));
}

function folderAt(name: string, onError: (error: Error) => void): Input {
  const paths = [...filesIn(name, onError)].sort();
  const files = paths.filter((path) => READ_FILE.test(path) && !isInEventLog(path)).map(fileAt);
  // A session goes before one that was resumed from it, so that the turns which they share are in its thread.
  files.sort((a, b) => a.createdMs - b.createdMs);
  const others = paths.filter((path) => !READ_FILE.test(path));
  return { name, isFolder: true, files: [...files, ...eventLogsAmong(paths)], others };
}

/** The inputs that the command's arguments name, in their order. `onError` is told of a folder that cannot be listed. */
export function inputsOf(paths: readonly string[], onError: (error: Error) => void): Input[] {
  const logs = new Map(eventLogsAmong(paths).map((log) => [log.name, log]));
  return paths.flatMap((path) => {
    if (path !== '-' && statOf(path)?.isDirectory()) return folderAt(path, onError);
    const file = isInEventLog(path) ? logs.get(dirname(path)) : fileAt(path);
    if (isInEventLog(path)) logs.delete(dirname(path));
    return file ? { name: file.name, isFolder: false, files: [file], others: [] } : [];
  });
}
