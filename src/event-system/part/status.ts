export const STATUSES = ['RUNNING', 'SUCCEEDED', 'FAILED', 'CANCELLED', 'ABANDONED', 'PAUSED'] as const;

export type Status = (typeof STATUSES)[number];
