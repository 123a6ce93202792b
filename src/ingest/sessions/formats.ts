import { isObject, type JsonObject } from '../../core/json.js';
import { claudeCode } from './claude-code.js';
import { codex } from './codex.js';
import { geminiCli } from './gemini-cli.js';
import type { SessionFormat } from './session-reader.js';

const FORMATS = [claudeCode, codex, geminiCli];

/** The format of the session file that has this record; undefined if the record does not show its file to be one. */
export function sessionFormatOf(record: unknown): SessionFormat | undefined {
  return isObject(record) ? FORMATS.find((format) => format.recognizes(record as JsonObject)) : undefined;
}
