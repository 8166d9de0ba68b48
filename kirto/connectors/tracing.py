"""Sends a span for each call to an OTLP endpoint, when the standard variables name one."""

from __future__ import annotations

import hashlib
import os
import time
from functools import cache
from typing import TYPE_CHECKING, Any

from kirto.connectors.calls import Call, Failed, Outcome
from kirto.connectors.encoding import as_text, for_sdk

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


@cache
def provider() -> TracerProvider | None:
    if not (os.getenv("OTEL_EXPORTER_OTLP_ENDPOINT") or os.getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")):
        return None
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    traces = TracerProvider(
        resource=Resource.create({"service.name": os.getenv("OTEL_SERVICE_NAME", "kirto")})
    )
    traces.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    return traces


def record_span(call: Call, outcome: Outcome, started_ns: int) -> None:
    """The calls of one case share a trace, whichever workers make them. Spans carry no content."""
    traces = provider()
    if traces is None:
        return
    from opentelemetry import trace

    name, attributes = _describe(call, outcome)
    digest = hashlib.sha256(call.case_id.encode()).digest()
    case = trace.SpanContext(
        int.from_bytes(digest[:16]), int.from_bytes(digest[16:24]), True, trace.TraceFlags(1)
    )
    span = traces.get_tracer("kirto").start_span(
        name,
        context=trace.set_span_in_context(trace.NonRecordingSpan(case)) if call.case_id else None,
        kind=trace.SpanKind.CLIENT,
        attributes={**attributes, "kirto.case": call.case_id, "kirto.step": call.element},
        start_time=started_ns,
    )
    if isinstance(outcome, Failed):
        span.set_attribute("error.type", outcome.code)
        span.set_status(trace.StatusCode.ERROR)
    span.end(time.time_ns())


def _describe(call: Call, outcome: Outcome) -> tuple[str, dict[str, Any]]:
    if call.agent and not call.connection:
        from kirto.connectors.turns import request_attributes

        answered = {} if isinstance(outcome, Failed) else for_sdk(outcome.result["attributes"])
        if tools := answered.pop("gen_ai.tool.definitions", None):
            answered["gen_ai.tool.definitions"] = as_text(tools)
        return f"chat {call.agent.model}", request_attributes(call) | answered
    if call.tool:
        attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.tool}
        return f"execute_tool {call.tool}", attributes
    return call.type, {}
