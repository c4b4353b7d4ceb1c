"""Sentry, for errors. The SDK is never initialised: its hooks would collect messages, variables and request bodies."""

from sentry_sdk.envelope import Envelope
from sentry_sdk.types import Event
from sentry_sdk.utils import Dsn

from bff_lambda.telemetry.report import Incident, Report
from bff_lambda.worker import outbound
from bff_lambda.worker.subscribers import SubscriberContext
from support_crew import ids
from support_crew.settings.sinks import Sentry


def send(settings: Sentry, context: SubscriberContext, report: Report) -> None:
    for incident in report.incidents:
        auth, event = Dsn(context.secret(settings.secret)).to_auth("support-crew"), _event(incident, context)
        envelope = Envelope({"event_id": event["event_id"]})
        envelope.add_event(event)
        headers = {"Content-Type": "application/x-sentry-envelope", "X-Sentry-Auth": auth.to_header()}
        outbound.post(auth.get_api_url(), envelope.serialize(), headers)


def _event(incident: Incident, context: SubscriberContext) -> Event:
    failure = incident.failure
    frames = [{"filename": frame.file, "lineno": frame.line, "function": frame.function} for frame in failure.frames]
    value = "\n".join([incident.what, *failure.particulars])
    exception = {"type": failure.type, "value": value} | ({"stacktrace": {"frames": frames}} if frames else {})
    tags = {"process": incident.process, "ticket": incident.ticket, "stand_in": context.deployment.stand_in}
    # Sentry wants a span's id beside a trace's, and a delivery that failed has no span.
    trace: dict[str, object] = {"trace_id": incident.trace_id, "span_id": incident.span_id or incident.id[:16]}
    return {
        "event_id": ids.digest(incident.id)[:32],
        "platform": "python",
        "level": "warning" if incident.survived else "error",
        "environment": context.deployment.prefix,
        "exception": {"values": [exception]},
        "tags": {name: value for name, value in tags.items() if value},
        "contexts": {"trace": trace} if incident.trace_id else {},
    }
