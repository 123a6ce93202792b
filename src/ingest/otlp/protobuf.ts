import protobuf from 'protobufjs';
import { badInput, EventailError } from '../../core/errors.js';
import { type Limits, limitExceeded } from '../../core/limits.js';
import { outlineCounter } from './request.js';
import type { Deferred, Message } from './values.js';

// OTLP's field numbers, under the names of its JSON form. The wire format is proto3's, but declaring proto2
// keeps one string that an exporter cut in the middle of a character from failing a whole request.
const { root } = protobuf.parse(`
  syntax = "proto2";
  message traces { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans {
    optional Resource resource = 1; repeated ScopeSpans scopeSpans = 2; optional string schemaUrl = 3;
  }
  message Resource { repeated KeyValue attributes = 1; optional uint32 droppedAttributesCount = 2; }
  message ScopeSpans { optional Scope scope = 1; repeated Span spans = 2; optional string schemaUrl = 3; }
  message Scope {
    optional string name = 1; optional string version = 2;
    repeated KeyValue attributes = 3; optional uint32 droppedAttributesCount = 4;
  }
  message Span {
    optional bytes traceId = 1; optional bytes spanId = 2; optional string traceState = 3;
    optional bytes parentSpanId = 4; optional string name = 5; optional int32 kind = 6;
    optional fixed64 startTimeUnixNano = 7; optional fixed64 endTimeUnixNano = 8;
    repeated KeyValue attributes = 9; optional uint32 droppedAttributesCount = 10;
    repeated SpanEvent events = 11; optional uint32 droppedEventsCount = 12;
    repeated Link links = 13; optional uint32 droppedLinksCount = 14;
    optional SpanStatus status = 15; optional fixed32 flags = 16;
  }
  message SpanEvent {
    optional fixed64 timeUnixNano = 1; optional string name = 2;
    repeated KeyValue attributes = 3; optional uint32 droppedAttributesCount = 4;
  }
  message Link {
    optional bytes traceId = 1; optional bytes spanId = 2; optional string traceState = 3;
    repeated KeyValue attributes = 4; optional uint32 droppedAttributesCount = 5; optional fixed32 flags = 6;
  }
  message SpanStatus { optional string message = 2; optional int32 code = 3; }
  message logs { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { optional Resource resource = 1; repeated ScopeLogs scopeLogs = 2; }
  message ScopeLogs { optional Scope scope = 1; repeated LogRecord logRecords = 2; optional string schemaUrl = 3; }
  message LogRecord {
    optional fixed64 timeUnixNano = 1; optional AnyValue body = 5; repeated KeyValue attributes = 6;
    optional uint32 droppedAttributesCount = 7; optional bytes traceId = 9; optional bytes spanId = 10;
    optional fixed64 observedTimeUnixNano = 11; optional string eventName = 12;
  }
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    optional string stringValue = 1; optional bool boolValue = 2; optional int64 intValue = 3;
    optional double doubleValue = 4; optional ArrayValue arrayValue = 5; optional KeyValueList kvlistValue = 6;
    optional bytes bytesValue = 7;
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }

  message Response { optional PartialSuccess partialSuccess = 1; }
  message PartialSuccess { optional int64 rejected = 1; optional string errorMessage = 2; }
  message Status { optional int32 code = 1; optional string message = 2; }
`);
root.resolveAll();

const BRANCH = /^(?:Resource|Scope)(?:Spans|Logs)$/;
const STEP_FIELDS = 512;
const LENGTH_DELIMITED = 2;

/** Counts nested messages without building them. An empty one takes two bytes here and a hundred once decoded. */
function countMessages(type: protobuf.Type, reader: protobuf.Reader, end: number, depth: number): number {
  if (depth > 100) throw new Error('it is nested too deeply');
  let count = 1;
  while (reader.pos < end) {
    const tag = reader.uint32();
    const inner = type.fieldsById[tag >>> 3]?.resolvedType;
    if ((tag & 7) === LENGTH_DELIMITED && inner instanceof protobuf.Type) {
      count += countMessages(inner, reader, reader.uint32() + reader.pos, depth + 1);
    } else {
      reader.skipType(tag & 7);
    }
  }
  return count;
}

function undecodable(error: unknown): EventailError {
  if (error instanceof EventailError) return error;
  return badInput(`The body is not an OTLP request in protobuf: ${(error as Error).message}.`);
}

function defer(type: protobuf.Type, bytes: Uint8Array, limits: Limits): Deferred {
  return () => {
    try {
      // A message takes two bytes at least, so few spans are large enough to need counting.
      const large = bytes.length > limits.jsonContainers * 2;
      if (
        large &&
        countMessages(type, protobuf.Reader.create(bytes), bytes.length, 0) > limits.jsonContainers
      ) {
        throw limitExceeded(limits, 'jsonContainers', 'It holds too many values');
      }
      return type.decode(bytes);
    } catch (error) {
      throw undecodable(error);
    }
  };
}

function* readBranch(
  type: protobuf.Type,
  bytes: Uint8Array,
  limits: Limits,
  count: () => void,
): Generator<undefined, Message> {
  const message: Message = {};
  const reader = protobuf.Reader.create(bytes);
  for (let fields = 0; reader.pos < reader.len; fields++) {
    if (fields % STEP_FIELDS === 0) yield;
    const tag = reader.uint32();
    const field = type.fieldsById[tag >>> 3];
    count();
    if (!field || (tag & 7) !== LENGTH_DELIMITED) {
      reader.skipType(tag & 7);
      continue;
    }
    const inner = field.resolvedType;
    let value: unknown;
    if (!(inner instanceof protobuf.Type)) value = reader.string();
    else if (BRANCH.test(inner.name)) value = yield* readBranch(inner, reader.bytes(), limits, count);
    else value = defer(inner, reader.bytes(), limits);
    message[field.name] = field.repeated ? (message[field.name] ?? []) : value;
    if (field.repeated) (message[field.name] as unknown[]).push(value);
  }
  return message;
}

/**
 * Reads the outline of a request, in the shape of its JSON form but for bytes and 64-bit integers.
 * Each span, log record, resource and scope in it is left {@link Deferred}.
 */
export function* readProtobufOutline(
  signal: 'traces' | 'logs',
  body: Uint8Array,
  limits: Limits,
): Generator<undefined, Message> {
  try {
    return yield* readBranch(root.lookupType(signal), body, limits, outlineCounter(limits));
  } catch (error) {
    throw undecodable(error);
  }
}

/** An export's response, which is alike for all signals, or a `google.rpc.Status`, from its JSON form. */
export function encodeAnswer(name: 'Response' | 'Status', value: object): Uint8Array {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(value)).finish();
}
