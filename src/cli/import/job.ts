import { OTHER_LOGS_NOTE } from '../../ingest/otlp/notes.js';
import { printable } from '../../render/terminal.js';
import type { EventsEndpoint } from '../events-endpoint.js';
import { FileImport } from './file.js';
import { OtherKindError } from './file-kind.js';
import type { ReadOptions } from './file-reader.js';
import type { Input, InputFile } from './inputs.js';
import { Notes } from './notes.js';
import { clearProgress, Progress } from './progress.js';
import type { Source } from './source.js';
import { UploadError, Uploader } from './uploader.js';

export interface ImportOptions {
  timeZone: string;
  /** In microseconds since 1970. */
  startedAt?: number | undefined;
  runId?: string | undefined;
  agentName?: string | undefined;
  threadId?: string | undefined;
}

export function complain(text: string): void {
  clearProgress();
  console.error(printable(text));
  process.exitCode = 1;
}

/** The import of one file, pipe or folder: its uploader, and what is said of it. */
export class ImportJob {
  readonly uploader: Uploader;
  readonly notes = new Notes();
  readonly #options: ReadOptions;

  constructor(
    private readonly input: Input,
    endpoint: EventsEndpoint,
    { startedAt, timeZone, runId, agentName, threadId }: ImportOptions,
  ) {
    // What comes through a pipe is happening now, whatever its clock says.
    const imported = input.files[0]?.isPipe ? undefined : 'true';
    this.uploader = new Uploader(endpoint, { agentName, threadId, imported }, complain);
    this.#options = {
      parameters: { runId, agentName, threadId, timeZone, imported },
      sessionParameters: { imported: 'true', keepFirst: 'true' },
      startedAt,
      notes: this.notes,
    };
  }

  begin(file: InputFile, source: Source): FileImport {
    return new FileImport(file, source, this.uploader, { ...this.#options, isInFolder: this.input.isFolder });
  }

  /** Runs the work on one file, and says what went wrong with it. Returns whether it was read. */
  async attempt(file: InputFile, work: () => Promise<void>): Promise<boolean> {
    try {
      await work();
      return true;
    } catch (error) {
      if (error instanceof UploadError) throw error;
      if (error instanceof OtherKindError && this.input.isFolder) this.notes.otherFiles.add(file.name);
      else complain(`${file.name}: ${(error as Error).message}`);
      return false;
    }
  }

  /** Reads all its files to their ends. */
  async run(): Promise<void> {
    const { input, uploader, notes } = this;
    const progress = this.progressOver(input.files.reduce((sum, { bytes }) => sum + bytes, 0));
    for (const path of input.others) notes.otherFiles.add(path);
    let [read, isWhole] = [0, false];
    try {
      for (const file of input.files) if (await this.attempt(file, () => this.#read(file, progress))) read++;
      await uploader.finish();
      isWhole = read > 0;
    } finally {
      if (isWhole || Object.values(uploader.counts).some(Boolean)) this.report(isWhole);
      clearProgress();
    }
    if (input.isFolder && read === 0) {
      const [example] = notes.otherFiles;
      const hint = example ? ` Name a file, such as ${example}, to learn what it looks like.` : '';
      complain(`${input.name}: This folder has no file that Eventail reads.${hint}`);
    }
  }

  progressOver(bytes: number): Progress {
    return new Progress(this.input.name, bytes, this.uploader.counts);
  }

  report(isWhole = true): void {
    const { counts, otherLogs } = this.uploader;
    const { stored, duplicates, dropped, rejected } = counts;
    const summary = `${stored} stored, ${duplicates} duplicates, ${dropped} dropped, ${rejected} rejected`;
    // The rejections say more than a note on what little was stored.
    if (rejected > 0 || stored + duplicates === 0) this.notes.unknownType = undefined;
    clearProgress();
    console.log(printable(`${this.input.name}: ${summary}${isWhole ? '' : '; stopped before the end'}`));
    for (const note of [...(otherLogs > 0 ? [OTHER_LOGS_NOTE] : []), ...this.notes])
      console.error(printable(`${this.input.name}: ${note}`));
  }

  async #read(file: InputFile, progress: Progress): Promise<void> {
    const { uploader } = this;
    const source = await file.open();
    const { isPipe } = file;
    const reading = this.begin(file, source);
    uploader.onFailure = source.close;
    // A file can be imported again later. What a pipe holds would be lost.
    if (isPipe) uploader.patienceMs = Number.POSITIVE_INFINITY;
    try {
      for await (const chunk of source.read(progress.add)) {
        await reading.push(chunk);
        if (!isPipe) continue;
        // The next chunk may be long in coming. It may also hold the next line of an old session.
        await reading.settle(0);
        await uploader.send();
      }
      await reading.end();
    } catch (error) {
      // A failure to send closes the source, and is the error to tell.
      await uploader.finish();
      throw error;
    } finally {
      source.close();
    }
  }
}
