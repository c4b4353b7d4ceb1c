"""CloudWatch's OTLP endpoint, which feeds Transaction Search and GenAI Observability."""

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest

from bff_lambda.telemetry import evaluations, protobuf
from bff_lambda.telemetry.report import Report
from bff_lambda.worker.subscribers import SubscriberContext
from support_crew.settings.sinks import CloudWatch


def send(settings: CloudWatch, context: SubscriberContext, report: Report) -> None:
    if report.spans and (url := context.environment.traces_url):
        body = protobuf.encode(evaluations.readable(report.spans), context)
        request = AWSRequest("POST", url, protobuf.HEADERS, body)
        credentials = context.session.get_credentials().get_frozen_credentials()
        SigV4Auth(credentials, "xray", context.deployment.stage.region).add_auth(request)
        protobuf.export(url, body, dict(request.headers))
