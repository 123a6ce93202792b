// The parts of the OpenTelemetry SDK's spans that are read, and OTLP's JSON form of them.
import { LEASE_ATTRIBUTE } from '../../conventions/traces/lease-attribute.js';

type Attributes = Record<string, unknown>;
type HrTime = [seconds: number, nanoseconds: number];

interface SpanContext {
  traceId: string;
  spanId: string;
  traceFlags: number;
  traceState?: { serialize(): string } | undefined;
  isRemote?: boolean | undefined;
}

interface Attributed {
  attributes?: Attributes | undefined;
  droppedAttributesCount?: number | undefined;
}

export interface SdkSpan extends Attributed {
  name: string;
  kind: number;
  spanContext(): SpanContext;
  parentSpanContext?: SpanContext | undefined;
  startTime: HrTime;
  endTime: HrTime;
  ended: boolean;
  status: { code: number; message?: string | undefined };
  events: (Attributed & { name: string; time: HrTime })[];
  links: (Attributed & { context: SpanContext })[];
  droppedEventsCount: number;
  droppedLinksCount: number;
  resource: Attributed & {
    schemaUrl?: string | undefined;
    asyncAttributesPending?: boolean | undefined;
    waitForAsyncAttributes?(): Promise<void>;
  };
  instrumentationScope: Attributed & {
    name: string;
    version?: string | undefined;
    schemaUrl?: string | undefined;
  };
}

/** The two bits of a span's flags that say that it is known whether its parent is remote, and that it is. */
const KNOWS_REMOTE = 0x100;
const IS_REMOTE = 0x200;

function anyValue(value: unknown): object {
  if (typeof value === 'string') return { stringValue: value };
  if (typeof value === 'boolean') return { boolValue: value };
  if (typeof value === 'number')
    return Number.isInteger(value) ? { intValue: value } : { doubleValue: value };
  if (value instanceof Uint8Array) return { bytesValue: Buffer.from(value).toString('base64') };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return value && typeof value === 'object' ? { kvlistValue: { values: pairs(value) } } : {};
}

function pairs(object: object): object[] {
  return Object.entries(object).map(([key, value]) => ({ key, value: anyValue(value) }));
}

function attributesOf({ attributes = {}, droppedAttributesCount }: Attributed) {
  return { attributes: pairs(attributes), droppedAttributesCount };
}

function contextOf({ traceId, spanId, traceState, traceFlags }: SpanContext, isRemote: boolean | undefined) {
  const flags = (traceFlags & 0xff) | KNOWS_REMOTE | (isRemote ? IS_REMOTE : 0);
  return { traceId, spanId, traceState: traceState?.serialize(), flags };
}

function nanos([seconds, nanoseconds]: HrTime): string {
  return String(BigInt(Math.trunc(seconds)) * 1_000_000_000n + BigInt(Math.trunc(nanoseconds)));
}

/**
 * One item of `resourceSpans`, with the values that the SDK's exporter would send. An open span has no end time,
 * unless it is given the status with which it is cut short now. `leaseId` is for a span that begins a run.
 */
export function encodeSpan(
  span: SdkSpan,
  { cutShort, leaseId }: { cutShort?: SdkSpan['status'] | undefined; leaseId?: string | undefined } = {},
): string {
  const end = span.ended ? nanos(span.endTime) : cutShort && `${Date.now()}999999`;
  const { resource, instrumentationScope: scope, parentSpanContext: parent } = span;
  const encoded = {
    ...contextOf(span.spanContext(), parent?.isRemote),
    parentSpanId: parent?.spanId,
    name: span.name,
    kind: span.kind + 1,
    startTimeUnixNano: nanos(span.startTime),
    endTimeUnixNano: end,
    ...attributesOf({
      attributes: leaseId ? { ...span.attributes, [LEASE_ATTRIBUTE]: leaseId } : span.attributes,
      droppedAttributesCount: span.droppedAttributesCount,
    }),
    events: span.events.map((event) => ({
      name: event.name,
      timeUnixNano: nanos(event.time),
      ...attributesOf(event),
    })),
    droppedEventsCount: span.droppedEventsCount,
    links: span.links.map((link) => ({
      ...contextOf(link.context, link.context.isRemote),
      ...attributesOf(link),
    })),
    droppedLinksCount: span.droppedLinksCount,
    status: cutShort ?? span.status,
  };
  return JSON.stringify({
    resource: attributesOf(resource),
    schemaUrl: resource.schemaUrl,
    scopeSpans: [
      {
        scope: { name: scope.name, version: scope.version, ...attributesOf(scope) },
        schemaUrl: scope.schemaUrl,
        spans: [encoded],
      },
    ],
  });
}
