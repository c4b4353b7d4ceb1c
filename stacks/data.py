"""What outlives a release: the table, the bucket, the users, Memory and the handoff topic."""

import aws_cdk as cdk
from aws_cdk import aws_bedrockagentcore as agentcore
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_sns as sns
from constructs import Construct

from stacks.bundles import PROJECT_FOLDER
from stacks.nag import acknowledge, acknowledge_cdk_grants
from stacks.stage_stack import StageStack
from stacks.users import Users
from support_crew.aws.deployment import Deployment
from support_crew.aws.environment import Environment
from support_crew.aws.memory import NAMESPACE
from support_crew.store import files, schema

MEMORY_MAX_DAYS = 365
RECORD_MIN_DAYS = 31


class DataStack(StageStack):
    def __init__(self, scope: Construct, deployment: Deployment) -> None:
        super().__init__(scope, deployment, "data", "tickets, files, users, Memory and the handoff topic")
        # The last twelve hex digits of the stack's id. A name that ends in them meets neither another account's
        # sign-in domain nor the Memory that a destroyed production stage left behind.
        unique = cdk.Fn.select(4, cdk.Fn.split("-", cdk.Fn.select(2, cdk.Fn.split("/", self.stack_id))))
        key_arn = deployment.settings.encryption.key_arn
        self._key = kms.Key.from_key_arn(self, "Key", key_arn) if key_arn else None
        self.table = self._table()
        self.bucket = self._bucket()
        # Exported now and not at synth, so that a grant's wildcard can be acknowledged as cdk-nag will spell it.
        self.bucket_arn = self.export_value(self.bucket.bucket_arn)
        self.users = Users(self, "Users", domain_prefix=f"sign-in-{unique}")
        self.memory = self._memory(f"{deployment.prefix.replace('-', '_')}_{unique}")
        self.process_environment = Environment(
            project=PROJECT_FOLDER,
            table=self.table.table_name,
            memory_id=self.memory.memory_id,
            bucket=self.bucket.bucket_name,
        )
        if self._key:
            # If Memory refuses the key, the update then fails before the table has begun to change its own.
            self.table.node.add_dependency(self.memory)
        self.handoffs = sns.Topic(
            self,
            "Handoffs",
            topic_name=f"{deployment.prefix}-handoffs",
            master_key=self._key or kms.Alias.from_alias_name(self, "SnsKey", "alias/aws/sns"),
            enforce_ssl=True,
        )
        cdk.CfnOutput(self, "HandoffTopic", value=self.handoffs.topic_arn, description="Announces each handoff")

    def _table(self) -> dynamodb.Table:
        def key(name: str) -> dynamodb.Attribute:
            return dynamodb.Attribute(name=name, type=dynamodb.AttributeType.STRING)

        table = dynamodb.Table(
            self,
            "Table",
            partition_key=key(schema.PARTITION_KEY),
            sort_key=key(schema.SORT_KEY),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            encryption_key=self._key,
            stream=dynamodb.StreamViewType.KEYS_ONLY,
            time_to_live_attribute=schema.EXPIRY_ATTRIBUTE,
            point_in_time_recovery_specification=dynamodb.PointInTimeRecoverySpecification(
                point_in_time_recovery_enabled=True
            ),
            deletion_protection=self.deployment.stage.production,
            removal_policy=self.data_removal,
        )
        for index in schema.INDEXES:
            table.add_global_secondary_index(
                index_name=index.name,
                partition_key=key(index.partition_key),
                sort_key=key(index.sort_key),
                projection_type=dynamodb.ProjectionType.KEYS_ONLY if index.keys_only else dynamodb.ProjectionType.ALL,
            )
        return table

    def _bucket(self) -> s3.Bucket:
        """Always there, so that erasure still reaches the files of a channel that has been switched off."""
        settings = self.deployment.settings
        # The distribution is made later, so its name is not known. What admits an upload is the form's signature.
        pages = [f"https://{domain}" for domain in (settings.site.domain, "*.cloudfront.net") if domain]
        uploads = s3.CorsRule(allowed_methods=[s3.HttpMethods.POST], allowed_origins=pages, allowed_headers=["*"])
        bucket = s3.Bucket(
            self,
            "Files",
            block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
            enforce_ssl=True,
            encryption=s3.BucketEncryption.KMS if self._key else s3.BucketEncryption.S3_MANAGED,
            encryption_key=self._key,
            bucket_key_enabled=True if self._key else None,
            versioned=False,  # An erased file would live on as an old version.
            lifecycle_rules=[
                s3.LifecycleRule(prefix=prefix, expiration=cdk.Duration.days(days))
                for prefix, days in ((files.UPLOADS, files.UPLOAD_DAYS), (files.MAIL, files.MAIL_DAYS))
            ],
            cors=[uploads] if settings.attachments.enabled else None,
            removal_policy=self.data_removal,
            auto_delete_objects=not self.deployment.stage.production,
        )
        acknowledge(bucket, "S1", "Erasure cannot reach access logs, which would hold customers' network addresses.")
        return bucket

    def _memory(self, name: str) -> agentcore.Memory:
        days = min(self.deployment.settings.privacy.transcript_days, MEMORY_MAX_DAYS)
        memory = agentcore.Memory(
            self,
            "Memory",
            # A change of key would replace Memory with an empty one. CloudFormation cannot, while the name stays.
            memory_name=name,
            kms_key=self._key if self.deployment.settings.encryption.memory else None,
            expiration_duration=cdk.Duration.days(days),
            memory_strategies=[agentcore.MemoryStrategy.using_semantic(strategy_name="facts", namespaces=[NAMESPACE])],
        )
        # The sweeper deletes a ticket's facts with it. This catches the rest, and the CDK has no property for it yet.
        [resource] = [each for each in memory.node.find_all() if isinstance(each, agentcore.CfnMemory)]
        resource.add_property_override(
            "MemoryStrategies.0.SemanticMemoryStrategy.RecordExpirySpecification.RecordExpiryDurationDays",
            max(self.deployment.settings.privacy.transcript_days, RECORD_MIN_DAYS),
        )
        older = "CloudFormation's schema has RecordExpirySpecification, and the CDK's copy of it does not yet."
        cdk.Validations.of(resource).acknowledge(cdk.Acknowledgment(id="CloudFormation-Validate::F3002", reason=older))
        if memory.kms_key:
            assert isinstance(memory.execution_role, iam.Role)
            acknowledge_cdk_grants(memory.execution_role, "AgentCore's guide asks for these actions on Memory's key.")
            resource.node.add_dependency(memory.execution_role)  # With its policy.
        cdk.RemovalPolicies.of(memory).apply(self.data_removal)  # With the role that it needs in order to extract.
        return memory
