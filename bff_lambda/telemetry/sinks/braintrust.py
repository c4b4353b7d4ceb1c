"""Braintrust's OTLP endpoint. Its own attributes set the token counts and our price, so that it guesses neither."""

from bff_lambda.telemetry import protobuf
from bff_lambda.telemetry.protobuf import as_json
from bff_lambda.telemetry.readings import prompt_tokens
from bff_lambda.telemetry.report import Report
from bff_lambda.telemetry.spans import Attributes, Span
from bff_lambda.worker.subscribers import SubscriberContext
from support_crew.cost import Call
from support_crew.settings.sinks import Braintrust

TYPES = {"model": "llm", "tool": "tool", "action": "tool", "memory": "function", "check": "function"}


def send(settings: Braintrust, context: SubscriberContext, report: Report) -> None:
    if report.spans:
        headers = {
            "Authorization": f"Bearer {context.secret(settings.secret)}",
            "x-bt-parent": f"project_name:{settings.project or context.deployment.prefix}",
        }
        body = protobuf.encode(report.spans, context, _attributes)
        protobuf.export(f"{settings.url.rstrip('/')}/otel/v1/traces", body, headers)


def _attributes(span: Span) -> Attributes:
    return {name: value for name, value in span.attributes.items() if not name.startswith("gen_ai.usage.")} | {
        "braintrust.span_attributes": as_json({"type": TYPES.get(span.kind, "task")}),
        "braintrust.metrics": as_json(span.call and _metrics(span.call)),
        "braintrust.input_json": as_json(span.input),
        "braintrust.output_json": as_json(span.output),
    }


def _metrics(call: Call) -> dict[str, float]:
    if call.usage is None or call.usd is None:
        return {}
    return {
        "prompt_tokens": prompt_tokens(call.usage),
        "prompt_cached_tokens": call.usage.cache_read,
        "prompt_cache_creation_tokens": call.usage.cache_write,
        "completion_tokens": call.usage.output,
        "tokens": prompt_tokens(call.usage) + call.usage.output,
        "estimated_cost": float(call.usd),
    }
