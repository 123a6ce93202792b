import protobuf from 'protobufjs';

// As much of OTLP's trace request as the benchmarks send, under the names of its JSON form.
const { root } = protobuf.parse(`
  syntax = "proto2";
  message Request { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { optional Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { optional Scope scope = 1; repeated Span spans = 2; }
  message Scope { optional string name = 1; optional string version = 2; }
  message Span {
    optional bytes traceId = 1; optional bytes spanId = 2; optional bytes parentSpanId = 4;
    optional string name = 5; optional int32 kind = 6;
    optional fixed64 startTimeUnixNano = 7; optional fixed64 endTimeUnixNano = 8;
    repeated KeyValue attributes = 9; repeated SpanEvent events = 11;
    optional Status status = 15; optional fixed32 flags = 16;
  }
  message SpanEvent { optional fixed64 timeUnixNano = 1; optional string name = 2; repeated KeyValue attributes = 3; }
  message Status { optional string message = 2; optional int32 code = 3; }
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    optional string stringValue = 1; optional bool boolValue = 2; optional int64 intValue = 3;
    optional double doubleValue = 4; optional ArrayValue arrayValue = 5;
  }
  message ArrayValue { repeated AnyValue values = 1; }
`);
const Request = root.lookupType('Request');

function withBinaryIds(span) {
  const ids = ['traceId', 'spanId', 'parentSpanId'].filter((name) => span[name]);
  return { ...span, ...Object.fromEntries(ids.map((name) => [name, Buffer.from(span[name], 'hex')])) };
}

/** A trace request in protobuf, from its JSON form. */
export function toProtobuf(request) {
  const resourceSpans = request.resourceSpans.map(({ resource, scopeSpans }) => ({
    resource,
    scopeSpans: scopeSpans.map(({ scope, spans }) => ({ scope, spans: spans.map(withBinaryIds) })),
  }));
  return Request.encode({ resourceSpans }).finish();
}
