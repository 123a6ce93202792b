import { onTestFinished, vi } from 'vitest';
import { query } from '../../support/clients.js';

export const note = (id, rest = {}) => ({ id, type: 'note', runId: 'r', ...rest });

export async function idsIn(url, headers = {}) {
  return (await query(url, '{ events { nodes { id } } }', {}, headers)).events.nodes.map(({ id }) => id);
}

export async function health(url) {
  const response = await fetch(`${url}/healthz`);
  return [response.status, (await response.json()).status];
}

/** The samples of a scrape, each under its name and labels. */
export async function scrape(url, headers = {}) {
  const text = await (await fetch(`${url}/metrics`, { headers })).text();
  return Object.fromEntries(
    [...text.matchAll(/^(\w\S*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}

/** Gathers what servers in this process log. */
export function captureLog() {
  const lines = [];
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((text) => lines.push(String(text)) > 0);
  onTestFinished(() => spy.mockRestore());
  return lines;
}
