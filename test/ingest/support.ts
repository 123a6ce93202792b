import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fixture, tempDir } from '../support/servers.js';

export function parseLines(text) {
  return text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

export function toLines(records) {
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

export function readFixture(name) {
  return readFileSync(fixture(name), 'utf8');
}

export function tempFile(content, name = 'events.jsonl') {
  const path = join(tempDir(), name);
  writeFileSync(path, content);
  return path;
}

/** Posts as curl does by default, with a form's content type. */
export async function postEvents(url, body, search = '', headers = {}) {
  const response = await fetch(`${url}/events${search}`, {
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded', ...headers },
    body,
  });
  return { status: response.status, ...(await response.json()) };
}

/** All stored events, as an export has them. */
export async function stored(url, search = '') {
  return parseLines(await (await fetch(`${url}/events${search}`)).text());
}

export function micros(time) {
  return Date.parse(time) * 1000 + Number(time.slice(23, 26));
}
