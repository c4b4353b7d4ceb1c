"""Any endpoint that takes OTLP over HTTP, such as Langfuse or a collector."""

from bff_lambda.telemetry import protobuf
from bff_lambda.telemetry.report import Report
from bff_lambda.worker.subscribers import SubscriberContext
from support_crew.settings.sinks import Otlp


def send(settings: Otlp, context: SubscriberContext, report: Report) -> None:
    if report.spans:
        secret = {settings.secret_header: context.secret(settings.secret)} if settings.secret else {}
        protobuf.export(settings.url, protobuf.encode(report.spans, context), settings.headers | secret)
