import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { EVENT_LOG_FILE } from '../../ingest/chimera/saved-records.js';
import { openSource, type Source } from './source.js';

/** What is imported as one, and gets one line of counts. */
export interface Input {
  name: string;
  open(): Promise<Source>;
  /** How a message names a line of the source. */
  locate(line: number): string;
}

function fileInput(path: string): Input {
  const name = path === '-' ? 'stdin' : path;
  return { name, open: () => openSource(path), locate: (line) => `${name}:${line}` };
}

const numberOf = (path: string) => Number(EVENT_LOG_FILE.exec(basename(path))?.[1]);

/** Chimera's event log has a file for each event, in a folder named for the session. They share their runs and clock. */
function eventLogInput(folder: string, paths: string[]): Input {
  const files: { path: string; firstLine: number }[] = [];
  return {
    name: folder,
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

/** The inputs that the command's arguments name, in their order. */
export async function inputsOf(paths: readonly string[]): Promise<Input[]> {
  const inputs: Input[] = [];
  const eventLogs = new Map<string, string[]>();
  for (const path of paths) {
    // Opening the path will say what is wrong with it.
    const inFolder = (await readdir(path).catch(() => [])).map((name) => join(path, name));
    const logFiles = [path, ...inFolder].filter((each) => EVENT_LOG_FILE.test(basename(each)));
    if (logFiles.length === 0) inputs.push(fileInput(path));
    for (const file of logFiles) {
      const folder = dirname(file);
      if (eventLogs.get(folder)?.push(file)) continue;
      const files = [file];
      eventLogs.set(folder, files);
      inputs.push(eventLogInput(folder, files));
    }
  }
  return inputs;
}
