"""What faces the browser: CloudFront, the console and the BFF, with the worker and the sweeper behind them."""

from pathlib import Path

import aws_cdk as cdk
from aws_cdk import aws_events as events
from aws_cdk import aws_events_targets as targets
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_ssm as ssm
from constructs import Construct

from stacks.agent import AgentStack
from stacks.bundles import BFF_START_SCRIPT
from stacks.data import DataStack
from stacks.functions import bundled_function
from stacks.identity import add_customers_identity, allow_customers_tokens
from stacks.mail import Mail
from stacks.roles import TABLE_ACTIONS, Role
from stacks.site import Site
from stacks.stage_stack import StageStack
from support_crew.aws.deployment import Deployment, Outputs
from support_crew.aws.edge import files_origin
from support_crew.aws.environment import BffEnvironment, CallerEnvironment, WorkerEnvironment
from support_crew.aws.mail_setup import MailSetup
from support_crew.store import schema
from support_crew.store.files import KEPT, MAIL, UPLOADS
from support_crew.store.schema import DUE, LIST, OWNER

WEB_ADAPTER = "753240598075:layer:LambdaAdapterLayerArm64:30"  # Published by AWS Labs.


class EdgeStack(StageStack):
    def __init__(
        self,
        scope: Construct,
        deployment: Deployment,
        *,
        data: DataStack,
        agent: AgentStack,
        bundle: Path,
        console: Path,
    ) -> None:
        super().__init__(scope, deployment, "edge", "CloudFront, the console, the BFF, the worker and the sweeper")
        self._data = data
        self._code = lambda_.Code.from_asset(str(bundle))
        bucket = data.bucket.bucket_name
        self._caller = CallerEnvironment(
            **dict(data.process_environment),
            runtime_arn=agent.runtime_arn,
            runtime_endpoint=f"https://bedrock-agentcore.{self.region}.amazonaws.com",
            agent_release=agent.release,
            user_pool_id=data.users.pool.user_pool_id,
            login_url=data.users.login_url,
            machine_client_id=data.users.machine_client.user_pool_client_id,
            machine_scope=data.users.machine_scope,
        )
        setup = MailSetup.of(deployment)
        self.mail = Mail(self, setup, data=data, code=self._code) if setup else None
        self.bff = self._bff()
        self.worker = self._worker()
        self.sweeper = self._sweeper()
        files_url = files_origin(bucket, self.region)
        site = Site(self, "Site", console=console, bff=self.bff, login_url=data.users.login_url, files_url=files_url)
        add_customers_identity(self, site.urls)
        outputs = Outputs(
            url=site.url,
            console_client_id=data.users.console_client(self, site.urls).user_pool_client_id,
            user_pool_id=data.users.pool.user_pool_id,
            table=data.table.table_name,
            memory_id=data.memory.memory_id,
            runtime_arn=agent.runtime_arn,
            bucket=bucket,
        )
        ssm.StringParameter(
            self,
            "Outputs",
            parameter_name=deployment.outputs_parameter,
            description="Where this stage is, for the BFF and the support-crew command",
            string_value=outputs.model_dump_json(),
        )
        cdk.CfnOutput(self, "ConsoleUrl", value=f"{site.url}/", description="Sign in here")
        if deployment.settings.site.domain:
            cdk.CfnOutput(self, "DnsTarget", value=site.cloudfront_domain, description="What your domain points at")

    def _bff(self) -> lambda_.Function:
        data, settings = self._data, self.deployment.settings
        issuer = data.users.pool.user_pool_provider_url
        environment = BffEnvironment(**dict(self._caller), issuer=issuer, jwks_url=f"{issuer}/.well-known/jwks.json")
        # Python's Lambda runtime cannot stream, so the adapter starts an ordinary web server and relays to it.
        adapter = {
            "AWS_LAMBDA_EXEC_WRAPPER": "/opt/bootstrap",
            "AWS_LWA_ASYNC_INIT": "true",
            "AWS_LWA_INVOKE_MODE": "response_stream",
            "AWS_LWA_PORT": str(environment.port),
            "AWS_LWA_READINESS_CHECK_PATH": "/api/health",
        }
        bff, role = self._function(
            "Bff",
            handler=BFF_START_SCRIPT,
            environment={**environment.variables(), **adapter},
            memory_mb=1024,
            seconds=settings.timeouts.bff_seconds,
        )
        layer = f"arn:{self.partition}:lambda:{self.region}:{WEB_ADAPTER}"
        bff.add_layers(lambda_.LayerVersion.from_layer_version_arn(self, "WebAdapter", layer))
        role.allow_table(data.table, TABLE_ACTIONS, indexes=[OWNER, LIST, DUE])
        role.allow_key()
        self._allow_turns(role)
        allow_customers_tokens(self, role, "CompleteResourceTokenAuth")
        role.allow_secrets(server.secret for server in settings.servers.values())
        # A link or an upload form carries the rights of the role that signed it. A guest who signs in may have files
        # from a time when attachments were on.
        if settings.attachments.enabled or settings.guests.enabled:
            role.allow_objects(data.bucket_arn, ["GetObject", "PutObject"], f"{UPLOADS}*", f"{KEPT}*")
            role.allow_finding_no_object(data.bucket_arn)
        elif settings.takes_files:  # A merge copies the files of the messages that it moves.
            role.allow_objects(data.bucket_arn, ["GetObject", "PutObject"], f"{KEPT}*")
            role.allow_finding_no_object(data.bucket_arn)
        # To make a ticket of a mail that was set aside, which this function has too little memory to read.
        if self.mail:
            role.allow("lambda", ["InvokeFunction"], [self.mail.function.function_arn])
        return bff

    def _worker(self) -> lambda_.Function:
        table = self._data.table
        assert table.table_stream_arn is not None
        worker, role = self._delivering_function("Worker", "deliverer", seconds=60)
        role.allow_table(table, [*TABLE_ACTIONS, "DeleteItem"], indexes=[OWNER])
        role.allow("dynamodb", ["DescribeStream", "GetRecords", "GetShardIterator"], [table.table_stream_arn])
        role.allow("dynamodb", ["ListStreams"], ["*"], wildcard_reason="Lambda needs it, and it takes no resource.")
        # By name, as the function depends on its role's policy. Lambda's loop detection stays on: it ends a chain of
        # about 16 invocations, which is six minutes of watching one ticket's turns, and the sweeper then takes over.
        role.allow("lambda", ["InvokeFunction"], [self.arn("lambda", f"function:{self.deployment.prefix}-worker")])
        # The sweeper retries what an invocation leaves.
        worker.configure_async_invoke(retry_attempts=0, max_event_age=cdk.Duration.minutes(1))
        mapping = worker.add_event_source_mapping(
            "Stream",
            event_source_arn=table.table_stream_arn,
            starting_position=lambda_.StartingPosition.TRIM_HORIZON,  # LATEST can miss records during a deploy.
            filters=[lambda_.FilterCriteria.filter(schema.WORKER_FILTER)],
            batch_size=schema.WORKER_BATCH_SIZE,
            retry_attempts=schema.WORKER_RETRIES,
            bisect_batch_on_error=True,
            report_batch_item_failures=True,
            max_record_age=cdk.Duration.minutes(5),  # By then the sweeper has taken the delivery.
        )
        mapping.node.add_dependency(role)  # Lambda checks the role's policy as it creates the mapping.
        return worker

    def _sweeper(self) -> lambda_.Function:
        data = self._data
        # Eight jobs of 12 s, a last delivery that watches a turn for 22 s, and slack. Two sweeps may safely overlap.
        sweeper, role = self._delivering_function("Sweeper", "sweeper", seconds=135)
        role.allow_table(data.table, [*TABLE_ACTIONS, "BatchWriteItem", "DeleteItem"], indexes=[OWNER, LIST, DUE])
        role.allow(
            "bedrock-agentcore",
            ["DeleteEvent", "DeleteMemoryRecord", "ListEvents", "ListMemoryRecords", "ListSessions"],
            [data.memory.memory_arn],
        )
        erasable = [f"{KEPT}*", f"{UPLOADS}*"]
        role.allow("s3", ["ListBucket"], [data.bucket_arn], when={"StringLike": {"s3:prefix": erasable}})
        role.allow_objects(data.bucket_arn, ["DeleteObject"], *erasable, f"{MAIL}*")
        if self.deployment.settings.guests.enabled:  # To finish moving the files of a guest who has signed in.
            role.allow_objects(data.bucket_arn, ["GetObject", "PutObject"], f"{KEPT}*")
        # The next run is a failed one's retry.
        sweeper.configure_async_invoke(retry_attempts=0, max_event_age=cdk.Duration.minutes(1))
        events.Rule(
            self,
            "EveryMinute",
            schedule=events.Schedule.rate(cdk.Duration.minutes(1)),
            targets=[targets.LambdaFunction(sweeper, retry_attempts=0)],
        )
        return sweeper

    def _delivering_function(self, name: str, module: str, *, seconds: int) -> tuple[lambda_.Function, Role]:
        """With the rights of every subscriber."""
        data, settings = self._data, self.deployment.settings
        environment = WorkerEnvironment(
            **dict(self._caller),
            handoff_topic_arn=data.handoffs.topic_arn,
            traces_url=f"https://xray.{self.region}.amazonaws.com/v1/traces",
        )
        handler = f"bff_lambda.worker.{module}.handler"
        answers_there = settings.handoffs.answers_in_helpdesk
        memory_mb = 1024 if answers_there else 512  # To draw a requester's pictures.
        function, role = self._function(
            name, handler=handler, environment=environment.variables(), memory_mb=memory_mb, seconds=seconds
        )
        if settings.handoffs.helpdesk and settings.takes_files:
            role.allow_objects(data.bucket_arn, ["GetObject", *["PutObject"] * answers_there], f"{KEPT}*")
        role.allow("bedrock-agentcore", ["CreateEvent"], [data.memory.memory_arn])
        role.allow("sns", ["Publish"], [data.handoffs.topic_arn])
        role.allow_key(topic=True, memory=True)
        role.allow(
            "xray",
            ["PutSpans", "PutSpansForIndexing", "PutTraceSegments"],
            ["*"],
            wildcard_reason=f"The {name.lower()} sends spans, and X-Ray's write actions take no resource.",
        )
        role.allow_secrets([*settings.handoffs.secrets.values(), *(sink.secret for sink in settings.sinks.values())])
        if settings.takes_arrivals:
            self._allow_turns(role)
        if self.mail:
            self.mail.allow_sending(role)
        return function, role

    def _function(
        self, name: str, *, handler: str, environment: dict[str, str], memory_mb: int, seconds: int
    ) -> tuple[lambda_.Function, Role]:
        function, role = bundled_function(
            self, name, code=self._code, handler=handler, environment=environment, memory_mb=memory_mb, seconds=seconds
        )
        # By name and not by reference, since the parameter holds CloudFront's address and CloudFront needs the BFF's.
        role.allow("ssm", ["GetParameter"], [self.arn("ssm", f"parameter{self.deployment.outputs_parameter}")])
        return function, role

    def _allow_turns(self, role: Role) -> None:
        """The Runtime is called with the machine client's token, which takes that client's secret."""
        role.allow("cognito-idp", ["DescribeUserPoolClient"], [self._data.users.pool.user_pool_arn])
