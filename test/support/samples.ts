import { readFileSync } from 'node:fs';
import { fixture } from './servers.js';

export const readJson = (name) => JSON.parse(readFileSync(fixture(name), 'utf8'));

function readLines(name) {
  return readFileSync(fixture(name), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The Bedrock Swarm recording, as `EventInput`s. */
export function bedrockEvents() {
  return readLines('bedrock/events.jsonl').map(
    ({ agent_name, run_id, thread_id, parent_event_id, ...rest }) => ({
      ...rest,
      agentName: agent_name,
      runId: run_id,
      threadId: thread_id,
      parentEventId: parent_event_id,
    }),
  );
}

/** A synthetic Chimera run, as `EventInput`s whose run id is its name. */
export function chimeraEvents(name) {
  return readLines(`chimera/${name}.jsonl`).map(({ type, timestamp, metadata, ...details }) => ({
    type,
    timestamp,
    metadata,
    details,
    runId: name,
  }));
}

/** 2026-01-01T00:00:00Z in epoch seconds. */
export const T0 = 1_767_225_600;

/** Events of one run from rows of `[type, details, envelope]`, a second apart, with the ids e0, e1 and so on. */
export function script(rows, runId = 'r') {
  return rows.map(([type, details = {}, envelope = {}], index) => ({
    id: `e${index}`,
    type,
    runId,
    timestamp: T0 + index,
    details,
    ...envelope,
  }));
}
