"""Sends one sink each closed turn's spans, and what went wrong. A turn that is sent again has the same span ids."""

import importlib

from bff_lambda.telemetry.report import Incident, Report, incidents_of
from bff_lambda.telemetry.spans import spans_of
from bff_lambda.telemetry.turn_tree import tree_of
from bff_lambda.worker.subscribers import Deliver, SubscriberContext
from support_crew.api.views import TurnView
from support_crew.errors import RefusedError
from support_crew.settings.sinks import CLOUDWATCH, CloudWatch
from support_crew.subscriptions import SINK, Delivered, RequestFailed
from support_crew.tickets.events import TurnClosed

FINAL_STATUSES = (200, 400, 413)
"""The sink has read the request and will never take it, or has taken a part. OTLP forbids sending that again."""


def connect(context: SubscriberContext, name: str) -> Deliver:
    sinks = {CLOUDWATCH: CloudWatch(kind=CLOUDWATCH), **context.deployment.settings.sinks}
    settings = sinks[name.removeprefix(SINK)]
    module = importlib.import_module(f"bff_lambda.telemetry.sinks.{settings.kind}")

    def deliver(event: Delivered) -> None:
        if isinstance(event, RequestFailed):
            report = Report(incidents=(Incident(**event.model_dump(exclude={"type", "at"})),))
        elif isinstance(event, TurnClosed) and (turn := context.turn_of(event)):
            report = Report(spans_of(turn), incidents_of(turn), tree_of(TurnView.showing(turn)))
        else:
            return
        try:
            module.send(settings, context, report if settings.include_text else report.without_text())
        except RefusedError as error:
            if error.status not in FINAL_STATUSES:
                raise
            context.telemetry.delivery_failed(name, event, error, for_good=True)

    return deliver
