import type { EventRecord, RunView, SpanView } from '../event-system/index.js';
import { builder } from './builder.js';

// These three refer to one another, so they are named here and given their fields in their own files.
export const Event = builder.objectRef<EventRecord>('Event');
export const Run = builder.objectRef<RunView>('Run');
export const Span = builder.objectRef<SpanView>('Span');
