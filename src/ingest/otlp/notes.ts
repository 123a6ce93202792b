/** What an exporter, or the user of `eventail import`, is told about telemetry that Eventail has no place for. */
export const OTHER_LOGS_NOTE =
  "Some log records were not kept: Eventail keeps only GenAI events that name their span, and Claude Code's prompts, calls and responses.";
export const METRICS_NOTE =
  'The metrics were not kept: Eventail works out usage and durations from the traces.';
