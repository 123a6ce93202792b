// Sealing needs three fields of each header, and parsing all of it would take longer than the rest of its work.
// `encodeHeader` gives the order of the fields.

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const NAME = `(?:(${STRING})|null)`;
/** After the id, the type and two times come `bodyBytes` and, unless the rest is null, the agent, run and thread. */
const LEADING_FIELDS = new RegExp(
  `^\\d*\\[${STRING},${STRING},[^,]+,[^,]+,(\\d+)(?:,(?:${STRING}|null)(?:,${NAME}(?:,${NAME})?)?)?`,
);
const TRACED_THREAD = new RegExp(`"thread":(${STRING})`);

export interface HeaderOutline {
  /** 0 for a tombstone. */
  bodyBytes: number;
  /** Both ids are JSON text, with their quotes. */
  run: string | undefined;
  thread: string | undefined;
}

export function outlineOf(header: string): HeaderOutline {
  const fields = LEADING_FIELDS.exec(header);
  const thread = fields?.[3] ?? (header.includes('{') ? TRACED_THREAD.exec(header)?.[1] : undefined);
  return { bodyBytes: Number(fields?.[1] ?? 0), run: fields?.[2], thread };
}
