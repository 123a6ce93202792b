import protobuf from 'protobufjs';
import { badInput, EventailError } from '../../core/errors.js';
import { type Limits, limitExceeded } from '../../core/limits.js';

// OTLP's field numbers, under the names of its JSON form. The wire format is proto3's, but declaring proto2
// keeps one string that an exporter cut in the middle of a character from failing a whole request.
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Request { repeated ResourceSpans resourceSpans = 1; }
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
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    optional string stringValue = 1; optional bool boolValue = 2; optional int64 intValue = 3;
    optional double doubleValue = 4; optional ArrayValue arrayValue = 5; optional KeyValueList kvlistValue = 6;
    optional bytes bytesValue = 7;
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }

  message Response { optional PartialSuccess partialSuccess = 1; }
  message PartialSuccess { optional int64 rejectedSpans = 1; optional string errorMessage = 2; }
  message Status { optional int32 code = 1; optional string message = 2; }
`);
root.resolveAll();

const REQUEST = root.lookupType('Request');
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

/** An `ExportTraceServiceRequest` in the shape of its JSON form, but for bytes and 64-bit integers. */
export function decodeRequest(body: Uint8Array, limits: Limits): unknown {
  try {
    if (countMessages(REQUEST, protobuf.Reader.create(body), body.length, 0) > limits.requestBytes / 8) {
      throw limitExceeded(limits, 'requestBytes', 'The request is too large once decoded');
    }
    return REQUEST.decode(body);
  } catch (error) {
    if (error instanceof EventailError) throw error;
    throw badInput(`The body is not an OTLP trace request in protobuf: ${(error as Error).message}.`);
  }
}

/** An `ExportTraceServiceResponse` or a `google.rpc.Status`, from its JSON form. */
export function encodeAnswer(name: 'Response' | 'Status', value: object): Uint8Array {
  const type = root.lookupType(name);
  return type.encode(type.fromObject(value)).finish();
}
