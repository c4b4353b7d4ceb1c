"""The AgentCore Runtime that runs the crew."""

from pathlib import Path

import aws_cdk as cdk
from aws_cdk import aws_bedrockagentcore as agentcore
from aws_cdk import aws_ecr_assets as ecr_assets
from aws_cdk import aws_iam as iam
from aws_cdk import aws_logs as logs
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_s3_assets as s3_assets
from constructs import Construct

from stacks.agent_role import agent_role
from stacks.bundles import ZIP_ENTRY_POINT
from stacks.data import DataStack
from stacks.nag import acknowledge_cdk_grants
from stacks.roles import Role
from stacks.stage_stack import LOG_RETENTION, StageStack
from support_crew.aws.deployment import Deployment
from support_crew.aws.environment import AgentEnvironment
from support_crew.settings.stacks import Network


class AgentStack(StageStack):
    def __init__(self, scope: Construct, deployment: Deployment, *, data: DataStack, bundle: Path) -> None:
        super().__init__(scope, deployment, "agent", "the AgentCore Runtime that runs the crew")
        # AgentCore refuses to change a runtime's kind of artifact. A new name has CloudFormation replace it instead.
        self.runtime_name = f"{deployment.prefix}-{deployment.stage.artifact}".replace("-", "_")
        role = agent_role(self, self.runtime_name, data)
        artifact, self.release = (self._zip if deployment.stage.artifact == "zip" else self._container)(bundle, role)
        environment = AgentEnvironment(**dict(data.process_environment))
        runtime = agentcore.Runtime(
            self,
            "Runtime",
            runtime_name=self.runtime_name,
            agent_runtime_artifact=artifact,
            # The construct would add rights over every runtime's logs and identity, and the whole asset bucket.
            execution_role=role.without_policy_updates(),
            # Any token that the Runtime accepts can also open a shell in it, so it accepts none that a browser holds.
            authorizer_configuration=agentcore.RuntimeAuthorizerConfiguration.using_cognito(
                data.users.pool, [data.users.machine_client], allowed_scopes=[data.users.machine_scope]
            ),
            environment_variables={
                **environment.variables(),
                "AWS_DEFAULT_REGION": self.region,
                "AWS_REGION": self.region,
                "ORT_DISABLE_TELEMETRY": "1",
                # The worker's spans land in aws/spans. A new runtime's are otherwise sought in its own log group.
                "UNIFIED_TRACES_DESTINATION_ENABLED": "false",
            },
            lifecycle_configuration=agentcore.LifecycleConfiguration(
                idle_runtime_session_timeout=cdk.Duration.minutes(5)
            ),
            platform_version=agentcore.PlatformVersion.V1,  # V2 is not in every region that has the Runtime.
        )
        if deployment.stage.artifact == "container":
            note = "aws-cdk-lib.aws-bedrockagentcore:containerUriValidationSkipped"
            cdk.Validations.of(runtime).acknowledge(cdk.Acknowledgment(id=note, reason="The CDK wrote the URI itself."))
        if deployment.settings.network.subnets:
            _join_vpc(runtime, deployment.settings.network)
        # An export could not change while the other stacks import it, and a replacement changes it.
        cdk.CrossStackReferences.of(runtime).produce(cdk.ReferenceStrength.WEAK)
        self.runtime_arn = runtime.agent_runtime_arn
        self._expire_logs(runtime)

    def _container(self, bundle: Path, role: Role) -> tuple[agentcore.AgentRuntimeArtifact, str]:
        image = ecr_assets.DockerImageAsset(
            self, "Image", directory=str(bundle), platform=ecr_assets.Platform.LINUX_ARM64
        )
        role.allow("ecr", ["BatchGetImage", "GetDownloadUrlForLayer"], [image.repository.repository_arn])
        role.allow("ecr", ["GetAuthorizationToken"], ["*"], wildcard_reason="Signing in to ECR takes no resource.")
        return agentcore.AgentRuntimeArtifact.from_image_uri(image.image_uri), image.asset_hash

    def _zip(self, bundle: Path, role: Role) -> tuple[agentcore.AgentRuntimeArtifact, str]:
        code = s3_assets.Asset(self, "Code", path=str(bundle))
        role.allow("s3", ["GetObject"], [code.bucket.arn_for_objects(code.s3_object_key)])
        location = s3.Location(bucket_name=code.s3_bucket_name, object_key=code.s3_object_key)
        python = agentcore.AgentCoreRuntime.PYTHON_3_13
        return agentcore.AgentRuntimeArtifact.from_s3(location, python, [ZIP_ENTRY_POINT]), code.asset_hash

    def _expire_logs(self, runtime: agentcore.Runtime) -> None:
        """The service creates the log group itself, and would keep it for ever."""
        role = iam.Role(self, "LogRetentionRole", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        logs.LogRetention(
            self,
            "LogRetention",
            log_group_name=f"/aws/bedrock-agentcore/runtimes/{runtime.agent_runtime_id}-DEFAULT",
            retention=LOG_RETENTION,
            removal_policy=self.data_removal,
            role=role,
        )
        # It counts on Lambda's managed policy for this, which a role of our own does not have.
        role.add_to_policy(iam.PolicyStatement(actions=["logs:CreateLogGroup"], resources=["*"]))
        acknowledge_cdk_grants(role, "The CDK's LogRetention learns its log group's name only while it deploys.")


def _join_vpc(runtime: agentcore.Runtime, network: Network) -> None:
    """The construct asks for the VPC itself, which a synth could look up only with credentials."""
    resource = runtime.node.default_child
    assert isinstance(resource, agentcore.CfnRuntime)
    resource.network_configuration = agentcore.CfnRuntime.NetworkConfigurationProperty(
        network_mode="VPC",
        network_mode_config=agentcore.CfnRuntime.VpcConfigProperty(
            subnets=list(network.subnets), security_groups=list(network.security_groups)
        ),
    )
