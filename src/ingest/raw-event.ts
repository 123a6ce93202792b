/** An event's fields under the names that validation expects. Their values are not checked yet. */
export type RawEvent = Record<string, unknown>;
