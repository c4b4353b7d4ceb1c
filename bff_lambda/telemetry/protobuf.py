"""Spans on OTLP's wire. They are already finished and have their ids, so no tracer is involved."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from bff_lambda.telemetry.spans import Attributes, Span
from bff_lambda.worker import outbound
from bff_lambda.worker.subscribers import SubscriberContext
from support_crew.errors import RefusedError

HEADERS = {"Content-Type": "application/x-protobuf"}
EPOCH = datetime.fromtimestamp(0, UTC)
SAMPLED = 1
KINDS = {
    "turn": trace_pb2.Span.SPAN_KIND_SERVER,
    "runtime": trace_pb2.Span.SPAN_KIND_SERVER,
    "model": trace_pb2.Span.SPAN_KIND_CLIENT,
    "memory": trace_pb2.Span.SPAN_KIND_CLIENT,
}


def conventional(span: Span) -> Attributes:
    """The span's attributes, with any text under the names that the GenAI conventions give it."""
    text: dict[str, object]
    if span.kind in ("tool", "action"):
        text = {"gen_ai.tool.call.arguments": span.input, "gen_ai.tool.call.result": span.output}
    else:
        text = {
            "gen_ai.input.messages": span.input and _messages("user", span.input),
            "gen_ai.output.messages": span.output and _messages("assistant", span.output, finish_reason="stop"),
        }
    return span.attributes | {name: as_json(value) for name, value in text.items()}


def as_json(value: object) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None


def encode(
    spans: Iterable[Span], context: SubscriberContext, attributes: Callable[[Span], Attributes] = conventional
) -> bytes:
    request, scopes = ExportTraceServiceRequest(), {}
    for span in spans:
        if (key := (span.in_runtime, span.scope)) not in scopes:
            group = request.resource_spans.add()
            group.resource.attributes.extend(_pairs(_resource(context, span.in_runtime)))
            scopes[key] = group.scope_spans.add(scope={"name": span.scope})
        scopes[key].spans.add(
            trace_id=bytes.fromhex(span.trace_id),
            span_id=bytes.fromhex(span.id),
            parent_span_id=bytes.fromhex(span.parent or ""),
            flags=SAMPLED,
            name=span.name,
            kind=KINDS.get(span.kind, trace_pb2.Span.SPAN_KIND_INTERNAL),
            start_time_unix_nano=_nanoseconds(span.started_at),
            end_time_unix_nano=_nanoseconds(max(span.started_at, span.ended_at)),
            attributes=_pairs(attributes(span) | {"error.type": span.error}),
            status={"code": trace_pb2.Status.STATUS_CODE_ERROR, "message": span.error} if span.error else None,
        )
    return bytes(request.SerializeToString())


def export(url: str, body: bytes, headers: dict[str, str]) -> None:
    answer = outbound.post(url, body, headers | HEADERS, read=HEADERS["Content-Type"])
    if ExportTraceServiceResponse.FromString(answer).partial_success.rejected_spans:
        raise RefusedError("SpansRejected", 200)


def _resource(context: SubscriberContext, in_runtime: bool) -> Attributes:
    deployment, arn = context.deployment, context.environment.runtime_arn
    shared: Attributes = {
        "cloud.provider": "aws",
        "cloud.region": deployment.stage.region,
        "deployment.environment.name": deployment.stage_name,
        "crew.stand_in": deployment.stand_in,
    }
    if not in_runtime:
        return shared | {"service.name": f"{deployment.prefix}-bff", "cloud.platform": "aws_lambda"}
    # As the Runtime describes an agent that traces itself. GenAI Observability selects spans by `aws.service.type`,
    # and reads the agent's id out of `cloud.resource_id`.
    runtime_id = arn.rpartition("/")[2]
    return shared | {
        "service.name": f"{runtime_id.partition('-')[0]}.DEFAULT",
        "aws.service.type": "gen_ai_agent",
        "cloud.platform": "aws_bedrock_agentcore",
        "cloud.resource_id": f"{arn}/runtime-endpoint/DEFAULT:DEFAULT",
        "aws.log.group.names": f"/aws/bedrock-agentcore/runtimes/{runtime_id}-DEFAULT",
    }


def _messages(role: str, content: object, **fields: str) -> list[object]:
    part = {"type": "text", "content": content if isinstance(content, str) else as_json(content)}
    return [{"role": role, "parts": [part], **fields}]


def _pairs(attributes: Attributes) -> list[KeyValue]:
    return [KeyValue(key=key, value=_value(value)) for key, value in attributes.items() if value is not None]


def _value(value: str | bool | int | float | list[str]) -> AnyValue:
    match value:
        case bool():
            return AnyValue(bool_value=value)
        case int():
            return AnyValue(int_value=value)
        case float():
            return AnyValue(double_value=value)
        case str():
            return AnyValue(string_value=value)
    return AnyValue(array_value=ArrayValue(values=map(_value, value)))


def _nanoseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1) * 1000
