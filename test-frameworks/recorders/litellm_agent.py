"""LiteLLM traces only model calls, so this program traces its agents and tools itself."""
import json
import os
import time

os.environ.update(LITELLM_LOCAL_MODEL_COST_MAP="True", USE_OTEL_LITELLM_REQUEST_SPAN="true")

import litellm
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("travel")
litellm.telemetry = False
litellm.callbacks = ["otel"]


def list_museums(city):
    raise RuntimeError("Museum API timed out after 3000 ms")


TOOLS = {
    "get_weather": lambda city: {"city": city, "celsius": 21},
    "list_museums": list_museums,
    "timetable": lambda city: "09:39",
    "ask_booker": lambda input: ask("booker", [{"role": "system", "content": "You book trains."}], ["timetable"], input),
}


def run_tool(call):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.name,
        "gen_ai.tool.call.arguments": call.arguments,
    }
    try:
        with tracer.start_as_current_span(f"execute_tool {call.name}", attributes=attributes) as span:
            result = json.dumps(TOOLS[call.name](**json.loads(call.arguments)))
            span.set_attribute("gen_ai.tool.call.result", result)
            return result
    except RuntimeError as error:
        return str(error)


def ask(agent, messages, names, question):
    attributes = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": agent, "session.id": "chat-1"}
    tools = [{"type": "function", "function": {"name": name}} for name in names]
    messages.append({"role": "user", "content": question})
    with tracer.start_as_current_span(f"invoke_agent {agent}", attributes=attributes) as span:
        while True:
            response = litellm.completion(
                model="gpt-4o-mini",
                messages=list(messages),
                tools=tools,
                user="alice",
                metadata={"litellm_parent_otel_span": span, "tags": ["beta"]},
            )
            message = response.choices[0].message
            messages.append(message.model_dump(exclude_none=True))
            time.sleep(0.2)  # LiteLLM writes its span on another thread.
            if not message.tool_calls:
                return message.content
            for call in message.tool_calls:
                messages.append({"role": "tool", "tool_call_id": call.id, "content": run_tool(call.function)})


history = [{"role": "system", "content": "SECRET SYSTEM PROMPT v2"}]
for text in ["Plan a day in Porto.", "Book me a train there."]:
    ask("planner", history, ["get_weather", "list_museums", "ask_booker"], text)
provider.shutdown()
