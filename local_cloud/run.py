"""The local run: the real agent, BFF and functions, each a process, with stand-ins for everything around them."""

import os
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any, Self

from botocore.config import Config

from knowledge.index.build import build_index
from knowledge.index.embedding import Embedder
from local_cloud import cloudwatch, staging
from local_cloud.aws import Aws
from local_cloud.bedrock import BedrockRelay
from local_cloud.cloudfront import READ_SECONDS, CloudFront
from local_cloud.identity import CONSENT_PATH, Identity
from local_cloud.invocations import Invocations
from local_cloud.login import Login
from local_cloud.loopback import (
    HOST,
    HOST_NAMES,
    MAX_BODY_BYTES,
    MAX_MAIL_BODY_BYTES,
    SECRET_KEY,
    Request,
    Response,
    Server,
    direct_client,
    free_port,
)
from local_cloud.mail.mailbox import RAW_PATH, Mailbox
from local_cloud.mail.queue import MailQueue
from local_cloud.mail.service import MailService
from local_cloud.memory import MEMORY_ID, Memory
from local_cloud.model.server import Model, Pace
from local_cloud.model.stand_in import StandIn
from local_cloud.options import PYTHON, Options
from local_cloud.processes import Command, Process, tether
from local_cloud.runtime import Runtime
from local_cloud.s3 import Bucket
from local_cloud.session import LocalSession
from local_cloud.stream import Stream
from local_cloud.user_pool import DEMO_USERS, LONGEST_SECONDS, MACHINE_SCOPE, UserPool
from local_cloud.zendesk.api import Zendesk
from local_cloud.zendesk.page import AgentPage
from support_crew import ids
from support_crew.api.client import Client
from support_crew.aws.deployment import INDEX_FOLDER, Outputs
from support_crew.aws.environment import AgentEnvironment, BffEnvironment, Environment, WorkerEnvironment
from support_crew.aws.identity import return_urls, workload_name
from support_crew.errors import SettingsError, UnavailableError
from support_crew.project import Project
from support_crew.store import helpdesk_feed
from support_crew.store.schema import create_table_request
from support_crew.store.table import Table
from support_crew.tool_packages import install_requirements

WORKER_SECONDS = 60


class LocalRun:
    """`with LocalRun(project, **options) as run:` starts everything. docs/local.md is the guide."""

    def __init__(self, project: Project, **options: Any) -> None:
        self.options = Options(**options)
        environ, progress = self.options.environ, self.options.progress
        project = project.for_local_run()
        for warning in project.warnings():
            progress(warning)
        if project.settings.articles.knowledge_base_id and not self.options.bedrock:
            raise SettingsError(
                "articles.knowledge_base_id has no local stand-in. Add --bedrock to search the real knowledge base, "
                "or --articles PATH to answer from files."
            )
        if self.options.zendesk:
            self.zendesk = Zendesk(staging.ZENDESK_CLIENT, secret := ids.random_id())
            self.zendesk_url = f"http://{HOST}:{free_port()}"
            project = replace(project, settings=staging.with_zendesk_at(self.zendesk_url, project.settings))
            environ = {**environ, staging.secret_variable(staging.ZENDESK_CLIENT): secret}
        if not self.options.reach_out:
            project = replace(project, settings=staging.kept_on_this_machine(project.settings, environ, progress))
        self.project = project
        self.deployment = project.deployment(stand_in=self.options.label)
        self.processes: list[Process] = []
        self.has_mail = self.options.worker and project.settings.email.address is not None
        """If so there are `mail`, `mail_function`, `mail_url` and `mailbox_url`."""
        self._secrets = staging.secret_values(project.settings, environ, progress)
        self._queues: list[Stream | Invocations | MailQueue] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        with self._cleanup:
            self._start()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def ready(self) -> dict[str, object]:
        """What `support-crew local` writes to its ready file."""
        urls = {"url": self.url, "model_url": self.model_url, "aws_url": self.aws_url}
        urls |= {"mail_url": self.mail_url} if self.has_mail else {}
        urls |= {"zendesk_url": self.zendesk_url} if self.options.zendesk else {}
        return {**urls, "tokens": self.tokens}

    def token(self, name: str, *, staff: bool = False, seconds: int = LONGEST_SECONDS, **claims: object) -> str:
        """For a user of the pool, who is added if new. Odd ones: `seconds=-1`, `client_id="other"`, `sub=None`."""
        return self.pool.access_token(self.pool.user(name) or self.pool.add_user(name, staff=staff), seconds, **claims)

    def client(self, name: str | None = None, *, staff: bool = False) -> Client:
        """Without a name, as a brand-new user."""
        return Client(self.url, self.token(name or f"user-{ids.random_id()}", staff=staff))

    def guest(self) -> Client:
        """A new one. All come from one network address, so `guests.new_per_hour` limits them."""
        return Client.as_guest(self.url)

    def model_client(self, config: Config) -> Any:
        """A client of the models that the agent calls, be they Bedrock's or a stand-in."""
        session = LocalSession(self._to_models["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"], self.deployment.stage.region)
        keys = {"aws_access_key_id": "operator", "aws_secret_access_key": SECRET_KEY}
        token = self._to_models.get("AWS_SESSION_TOKEN")
        return session.client("bedrock-runtime", config=config, aws_session_token=token, **keys)

    def add_bff(self) -> Process:
        """Another BFF process, to be called at its own `url`."""
        bff = self._start_bff()
        bff.wait_until_ready()
        return bff

    def start_sweeper(self, seconds: float) -> Process:
        """For a run that began with none, or as a second one."""
        schedule = (*PYTHON, "local_cloud.schedule", "bff_lambda.worker.sweeper:handler", str(seconds))
        return self._spawn("sweeper", Command(schedule), self._worker_environment)

    def wait_for_worker(self, seconds: float = 20) -> bool:
        """Says whether every mail and change so far has been dealt with. A delivery that failed may still be owed."""
        deadline = time.monotonic() + seconds
        # Each can add to another while we look, so all are looked at twice.
        while not all(queue.idle for queue in self._queues * 2):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
        return True

    def reset(self) -> None:
        """Takes back every fault and change of behaviour, and empties the ledgers. Stored data stays."""
        self._end_faults()
        self.wait_for_worker()
        self.model.responder, self.model.pace, self.model.blocked_words = None, Pace(), ()
        self.memory.extraction_seconds, self.login.token_seconds = 0, Login.TOKEN_SECONDS
        self.bucket.clock_ahead = timedelta()
        if self.has_mail:
            self.mail.reset()
        self.forget()

    def forget(self) -> None:
        """Empties the ledgers, which otherwise grow for as long as the run lasts."""
        for ledger in (self.aws.calls, self.model.calls, self.runtime.invocations, self.login.grants):
            ledger.clear()
        for process in self.processes:
            process.output.clear()
        if self.options.zendesk:
            self.zendesk.requests.clear()

    def _start(self) -> None:
        """Each process is started as early as it can be, and loads while the stand-ins are set up."""
        if self.options.zendesk:
            self._listen(int(self.zendesk_url.rpartition(":")[2]), MAX_MAIL_BODY_BYTES).serve(AgentPage(self.zendesk))
        edge, login, model = self._listen(self.options.port), self._listen(), self._listen(0, MAX_MAIL_BODY_BYTES)
        aws = self._listen(0, MAX_MAIL_BODY_BYTES)
        self.url, self.login_url, self.aws_url, self.model_url = edge.url, login.url, aws.url, model.url
        settings, self._to_models = self.deployment.settings, self._model_env()
        self._stage()
        self.agent = self._start_agent()
        embedder = Embedder.load(settings.articles.embedding_model)
        self._serve_aws(aws, embedder)
        self.bff = self._start_bff()
        if self.options.worker:
            self.worker = self._start_worker()
        if self.has_mail:
            self._start_mail()
        self._provision()

        stand_in = StandIn(embedder, settings.categories.values())
        self.model, self.login = Model(stand_in, self.aws.calls), Login(self.pool)
        self._cleanup.callback(self._end_faults)
        model.serve(self.model)
        login.serve(self.login)
        to_bff = self._cleanup.enter_context(direct_client(READ_SECONDS))
        edge.serve(CloudFront(settings, login.url, aws.url, self.bff.url, to_bff))
        for process in self.processes:
            process.wait_until_ready()
        if self.options.samples:
            self.options.samples(self)
        if self.options.sweep_seconds is not None:
            self.sweeper = self.start_sweeper(self.options.sweep_seconds)

    def _serve_aws(self, server: Server, embedder: Embedder) -> None:
        region = self.deployment.stage.region
        origins = tuple(self.url.replace(HOST, name) for name in HOST_NAMES)
        providers = [each.provider for each in self.deployment.settings.tools.oauth.values()]
        self.identity = Identity(self.aws_url, providers, workload_name(self.deployment), return_urls(origins))
        self.memory = Memory(embedder)
        self.aws = Aws(region, {**self.memory.operations, **self.identity.operations})
        self._cleanup.callback(self.aws.moto.close)
        self.bucket = self.aws.services["s3"] = Bucket(self._shared["bucket"], origins)
        self.aws.services["logs"] = cloudwatch.Logs(self._log_group)
        server.serve(self._aws_endpoint)
        self.session = LocalSession(self.aws_url, region)
        self.pool = UserPool(self.session, self.deployment.prefix, self.aws_url, self.url)
        arn = f"arn:aws:bedrock-agentcore:{region}:{self.aws.moto.account}:runtime/local-0123456789"
        to_agent = self._cleanup.enter_context(direct_client(None))
        self.runtime = Runtime(arn, self.agent.url, self.pool, self.identity, to_agent)

    def _end_faults(self) -> None:
        for stand_in in (self.aws, self.model, self.runtime):
            stand_in.faults.clear()
        if self.options.worker:
            self.stream.faults.clear()
        if self.has_mail:
            self.mail.faults.clear()
        if self.options.zendesk:
            self.zendesk.faults.clear()

    def _listen(self, port: int = 0, max_body_bytes: int = MAX_BODY_BYTES) -> Server:
        try:
            return self._cleanup.enter_context(Server(port, max_body_bytes))
        except OSError as error:
            raise UnavailableError(
                f"Cannot listen on port {port}: {error.strerror}. Choose another with --port N, or any with --port 0."
            ) from None

    def _aws_endpoint(self, request: Request) -> Response:
        if request.path.startswith("/runtimes/"):
            return self.runtime(request)
        if request.path.endswith("/jwks.json") and self.aws_url + request.path == self.pool.jwks_url:
            return Response.json(200, self.pool.jwks)
        if request.path == CONSENT_PATH:
            return self.identity.consent_page(request)
        if request.path == cloudwatch.PATH:
            lines = [line for process in self.processes for line in process.logged.copy()]
            return Response.json(200, list(cloudwatch.samples(lines)))
        return self.bucket.answer(request, self.aws) if self.bucket.is_addressed(request) else self.aws(request)

    def _log_group(self, function: str) -> list[cloudwatch.Line]:
        own = (each for each in self.processes if f"{self.deployment.prefix}-{each.name}" == function)
        return [line for process in own for line in process.logged.copy()]

    def _model_env(self) -> dict[str, str]:
        if not self.options.bedrock:
            return {"AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.options.model_endpoint or self.model_url}
        relay = BedrockRelay(self.deployment.stage.region, self.options.environ)
        server = self._listen(0, MAX_MAIL_BODY_BYTES)
        self._cleanup.callback(relay.http.close)
        server.serve(relay)
        return {
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": server.url,
            "AWS_ENDPOINT_URL_BEDROCK_AGENT_RUNTIME": server.url,
            "AWS_SESSION_TOKEN": relay.pass_token,
        }

    def _stage(self) -> None:
        self.staged = Path(tempfile.mkdtemp(prefix="support-crew-"))
        self._cleanup.callback(tether('rm -rf "$0"', self.staged).communicate)
        self.deployment.write(self.staged)
        self.project.copy_code(self.staged)
        project, index = self.project, self.staged / INDEX_FOLDER
        build_index(project.articles, project.settings.articles, index, self.options.progress, project.procedures)
        self._shared: dict[str, Any] = {
            "project": self.staged,
            "table": self.deployment.prefix,
            "memory_id": MEMORY_ID,
            "bucket": f"{self.deployment.prefix}-files",
        }

    def _provision(self) -> None:
        self.table = Table(self.session, self.deployment.prefix, self.deployment.settings)
        self.table.client.create_table(**create_table_request(self.table.name))
        self.outputs = Outputs(
            url=self.url,
            console_client_id=self.pool.console_client,
            user_pool_id=self.pool.id,
            table=self.table.name,
            memory_id=MEMORY_ID,
            runtime_arn=self.runtime.arn,
            bucket=self.bucket.name,
        )
        self.aws.parameters[self.deployment.outputs_parameter] = self.outputs.model_dump_json()
        for name, value in self._secrets.items():
            self.session.client("secretsmanager").create_secret(Name=name, SecretString=value)
        self.tokens = {name: self.token(name, staff=name == "staff") for name in DEMO_USERS}
        if self.options.zendesk:
            self.tokens["zendesk"] = self.zendesk.agent_token
            helpdesk_feed.current(self.table)  # Or a ticket from before the first sweep would be of the backlog.

    def _start_agent(self) -> Process:
        port = free_port()
        env = AgentEnvironment(**self._shared, host=HOST, trusted_host=HOST, port=port).variables() | self._to_models
        if packages := install_requirements(self.project.settings, self.options.progress):
            env["PYTHONPATH"] = os.pathsep.join(filter(None, [str(packages), os.environ.get("PYTHONPATH")]))
        self.options.progress("Starting the agent, the BFF and the stand-ins for AWS")
        return self._spawn("agent", self.options.agent, env, f"http://{HOST}:{port}/ping")

    @property
    def _caller(self) -> dict[str, Any]:
        return self._shared | {
            "runtime_arn": self.runtime.arn,
            "runtime_endpoint": self.aws_url,
            "agent_release": "local",
            "user_pool_id": self.pool.id,
            "login_url": self.login_url,
            "machine_client_id": self.pool.machine_client,
            "machine_scope": MACHINE_SCOPE,
        }

    def _start_bff(self) -> Process:
        port = free_port()
        environment = BffEnvironment(
            **self._caller,
            host=HOST,
            trusted_host=HOST,
            port=port,
            issuer=self.pool.issuer,
            jwks_url=self.pool.jwks_url,
        )
        return self._spawn("bff", self.options.bff, environment.variables(), f"http://{HOST}:{port}/api/health")

    def _start_worker(self) -> Process:
        topic = self.session.client("sns").create_topic(Name=f"{self.deployment.prefix}-handoffs")["TopicArn"]
        self._worker_environment = WorkerEnvironment(
            **self._caller, traces_url=self.options.traces_url, handoff_topic_arn=topic
        ).variables()
        worker = self._start_function("worker", "bff_lambda.worker.deliverer:handler", self._worker_environment)
        to_worker = self._cleanup.enter_context(direct_client(WORKER_SECONDS))
        self.stream = self._cleanup.enter_context(Stream(worker.url, to_worker))
        self._invocations = Invocations(to_worker)
        self._invocations.functions[f"{self.deployment.prefix}-worker"] = worker.url
        self.aws.on_change, self.aws.invoke = self.stream.add, self._invocations.invoke
        self._queues += [self.stream, self._invocations]
        return worker

    def _start_mail(self) -> None:
        env = Environment(**self._shared).variables()
        self.mail_function = self._start_function("mail", "bff_lambda.channels.email.mailroom:handler", env)
        self._invocations.functions[f"{self.deployment.prefix}-mail"] = self.mail_function.url
        to_function = self._cleanup.enter_context(direct_client(WORKER_SECONDS))
        queue = self._cleanup.enter_context(MailQueue(self.mail_function.url, to_function))
        self._queues.append(queue)
        self.mail = MailService(self.deployment, self.aws.moto.account, self.bucket, queue)
        self.aws.services["ses"] = self.mail.ses
        server = self._listen(0, MAX_MAIL_BODY_BYTES)
        server.serve(Mailbox(self.mail))
        self.mailbox_url, self.mail_url = server.url, server.url + RAW_PATH

    def _start_function(self, name: str, handler: str, env: dict[str, str]) -> Process:
        port = free_port()
        command = Command((*PYTHON, "local_cloud.function", handler, str(port)))
        return self._spawn(name, command, env, f"http://{HOST}:{port}/")

    def _spawn(self, name: str, command: Command, env: dict[str, str], health: str = "") -> Process:
        region = self.deployment.stage.region
        env = {"AWS_DEFAULT_REGION": region, "AWS_REGION": region, "AWS_ENDPOINT_URL": self.aws_url, **env}
        process = Process(name, command, env, self.options.listener, health)
        self._cleanup.callback(process.kill)
        self.processes.append(process)
        return process
