"""The worker's and the sweeper's code in this process, over `Database` and its clock, with stand-ins to deliver to."""

import io
import logging
from contextlib import ExitStack
from types import SimpleNamespace

from aws_lambda_powertools import Logger

from bff_lambda.telemetry import Telemetry
from bff_lambda.worker.dispatcher import Dispatcher
from bff_lambda.worker.subscribers import SubscriberContext
from bff_lambda.worker.sweeper import Sweeper
from local_cloud.aws import Aws
from local_cloud.loopback import Server
from local_cloud.memory import MEMORY_ID
from local_cloud.s3 import Bucket
from local_cloud.session import LocalSession
from support_crew import ids
from support_crew.aws.environment import WorkerEnvironment
from support_crew.project import Project
from support_crew.store import outbox
from tests.kit.observed import parsed
from tests.kit.receiver import Receiver
from tests.kit.store import Database
from tests.kit.synth import EXAMPLE

ARN = "arn:aws:bedrock-agentcore:us-east-1:123456789012:runtime/shop-0123456789"
CONSOLE = "https://console.example"


class Delivering(ExitStack):
    def __init__(self):
        super().__init__()
        self.receiver = self.enter_context(Receiver())
        self.log = io.StringIO()

    def start(self, *settings, sinks=(), traces_url=None, secrets=None):
        """With a webhook. Each of `sinks` names an OTLP sink at the receiver."""
        tables = [f'sinks.{name}={{kind="otlp", url="{self.receiver.url}/{name}"}}' for name in sinks]
        deployment = Project.load(EXAMPLE, [self.receiver.webhook, *tables, *settings]).deployment()
        self.db = Database()
        self.table = self.db.table
        self.table.settings = deployment.settings
        self.aws, server = Aws("us-east-1", {"CreateEvent": lambda _: {}}), self.enter_context(Server())
        self.callback(self.aws.moto.close)
        bucket = self.aws.services["s3"] = Bucket("files", ())
        server.serve(
            lambda request: bucket.answer(request, self.aws) if bucket.is_addressed(request) else self.aws(request)
        )
        session = LocalSession(server.url, "us-east-1")
        topic = session.client("sns").create_topic(Name="handoffs")["TopicArn"]
        environment = WorkerEnvironment(
            project=EXAMPLE,
            table=self.table.name,
            memory_id=MEMORY_ID,
            bucket="files",
            runtime_arn=ARN,
            runtime_endpoint=server.url,
            agent_release="test",
            user_pool_id="unused",
            login_url=server.url,
            machine_client_id="unused",
            machine_scope="unused",
            handoff_topic_arn=topic,
            traces_url=traces_url,
        )
        logger = Logger(service=ids.random_id(), logger_handler=logging.StreamHandler(self.log))
        self.telemetry = Telemetry(deployment.prefix, self.table, logger)
        outputs = SimpleNamespace(value=SimpleNamespace(url=CONSOLE))
        secrets = self.receiver.secrets | (secrets or {})
        self.dispatcher = Dispatcher(
            SubscriberContext(deployment, environment, session, self.table, secrets, outputs, self.telemetry)
        )
        return self

    def work(self, *subscribers):
        """As the worker would, for every inbox of these subscribers or of all."""
        for name in subscribers or self.dispatcher.subscribers:
            for inbox in dict.fromkeys(each.inbox for each in outbox.owed(self.table, name)):
                self.dispatcher.drain(inbox, float("inf"))

    def sweep(self):
        Sweeper(self.dispatcher).sweep()

    def said(self, message):
        return [line for line in parsed(self.log.getvalue().splitlines()) if line["message"] == message]

    def failures(self, message):
        return {line["subscriber"]: line["failure"]["type"] for line in self.said(message)}
