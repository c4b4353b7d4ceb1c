"""Email. SES stores each mail in the bucket, and one topic and queue take that news, and bounces, to a function."""

import aws_cdk as cdk
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_ses as ses
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sns_subscriptions as subscriptions
from aws_cdk import aws_sqs as sqs
from constructs import Construct

from stacks.data import DataStack
from stacks.functions import bundled_function
from stacks.mail_domain import mail_domain
from stacks.roles import Role
from stacks.stage_stack import StageStack
from support_crew.aws.mail_setup import MailSetup
from support_crew.store.files import KEPT, MAIL, MAIL_DAYS
from support_crew.store.schema import OWNER

FUNCTION_SECONDS = 120
RECEIVES = 5
AT_ONCE = 5
"""So that a flood of mail waits in the queue, and leaves Lambda's concurrency to the chat."""


class Mail(Construct):
    def __init__(self, stack: StageStack, setup: MailSetup, *, data: DataStack, code: lambda_.Code) -> None:
        super().__init__(stack, "Email")
        setup.require_region()
        self._stack, self._setup, self._data = stack, setup, data
        self._key = self._topic_key()
        topic = sns.Topic(self, "Topic", topic_name=setup.name, master_key=self._key, enforce_ssl=True)
        queue = self._queue()
        topic.add_subscription(subscriptions.SqsSubscription(queue, raw_message_delivery=True))
        self.function = self._function(queue, code)
        self._report_failures(topic)
        # SES tries the role, the bucket and the topic as it makes the rule, and mail can come at once.
        self._rule(topic).node.add_dependency(mail_domain(stack, setup), topic, queue)

    def allow_sending(self, role: Role) -> None:
        stack = self._stack
        role.allow(
            "ses",
            ["SendEmail", "SendRawEmail"],
            [
                stack.arn("ses", "identity/*"),
                stack.arn("ses", f"configuration-set/{stack.deployment.mail_configuration_set}"),
            ],
            when={"StringEquals": {"ses:FromAddress": self._setup.address}},
            wildcard_reason="In the sandbox SES also checks the recipient's identity. The condition fixes the sender.",
        )

    def _topic_key(self) -> kms.Key:
        """SES can use only a key whose policy names it, which that of neither SNS's key nor the team's does."""
        key = kms.Key(
            self,
            "Key",
            description=f"Encrypts the topic {self._setup.name}, whose messages hold mails' headers",
            enable_key_rotation=True,
            pending_window=cdk.Duration.days(7),
            removal_policy=cdk.RemovalPolicy.DESTROY,  # A topic keeps nothing.
        )
        key.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("ses.amazonaws.com")],
                actions=["kms:Decrypt", "kms:GenerateDataKey*"],
                resources=["*"],
            )
        )
        return key

    def _queue(self) -> sqs.Queue:
        def queue(part: str, name: str, dead_letters: sqs.DeadLetterQueue | None = None) -> sqs.Queue:
            return sqs.Queue(
                self,
                part,
                queue_name=name,
                encryption=sqs.QueueEncryption.SQS_MANAGED,  # SNS cannot send to a queue under alias/aws/sqs.
                enforce_ssl=True,
                retention_period=cdk.Duration.days(MAIL_DAYS),
                visibility_timeout=cdk.Duration.seconds(2 * FUNCTION_SECONDS),
                dead_letter_queue=dead_letters,
            )

        dead_letters = queue("DeadLetters", self._setup.dead_letters)
        return queue("Queue", self._setup.name, sqs.DeadLetterQueue(queue=dead_letters, max_receive_count=RECEIVES))

    def _function(self, queue: sqs.Queue, code: lambda_.Code) -> lambda_.Function:
        data = self._data
        function, role = bundled_function(
            self._stack,
            "Mail",
            code=code,
            handler="bff_lambda.channels.email.mailroom.handler",
            environment=data.process_environment.variables(),
            memory_mb=2048,  # Twice what several copies of a 40 MB mail take, with the drawing of an image.
            seconds=FUNCTION_SECONDS,
        )
        role.allow_table(data.table, ["BatchGetItem", "GetItem", "PutItem", "UpdateItem"], indexes=[OWNER])
        role.allow_key()
        role.allow_objects(data.bucket_arn, ["DeleteObject", "GetObject"], f"{MAIL}*")
        role.allow_objects(data.bucket_arn, ["PutObject"], f"{KEPT}*")
        role.allow_finding_no_object(data.bucket_arn)
        role.allow("sqs", ["DeleteMessage", "GetQueueAttributes", "ReceiveMessage"], [queue.queue_arn])
        mapping = function.add_event_source_mapping(
            "Queue",
            event_source_arn=queue.queue_arn,
            batch_size=1,
            max_concurrency=AT_ONCE,
            report_batch_item_failures=True,
        )
        mapping.node.add_dependency(role)  # Lambda checks the role's policy as it creates the mapping.
        # Email could not be switched off while the monitoring stack imported these.
        for watched in (function, function.log_group):
            cdk.CrossStackReferences.of(watched).produce(cdk.ReferenceStrength.WEAK)
        return function

    def _report_failures(self, topic: sns.Topic) -> None:
        events = ses.EmailSendingEvent
        sending = ses.ConfigurationSet(
            self, "Sending", configuration_set_name=self._stack.deployment.mail_configuration_set
        )
        sending.add_event_destination(
            "Failures",
            destination=ses.EventDestination.sns_topic(topic),
            events=[events.BOUNCE, events.COMPLAINT, events.REJECT],
        )

    def _rule(self, topic: sns.Topic) -> ses.CfnReceiptRule:
        """It goes first in its set, and stops no rule after it."""
        stack, setup = self._stack, self._setup
        only_our_rule = {
            "aws:SourceAccount": stack.account,
            "aws:SourceArn": stack.arn("ses", f"receipt-rule-set/{setup.rule_set}:receipt-rule/{setup.name}"),
        }
        # With a role, the policy of neither the bucket nor the team's key has to name SES.
        service = iam.ServicePrincipal("ses.amazonaws.com", conditions={"StringEquals": only_our_rule})
        role = Role(stack, "ReceivingRole", assumed_by=service)
        role.allow_objects(self._data.bucket_arn, ["PutObject"], f"{MAIL}*")
        bucket_key = stack.deployment.settings.encryption.key_arn
        role.allow_key_through(f"s3.{stack.region}", ["Decrypt", "Encrypt"], bucket_key)
        role.allow("sns", ["Publish"], [topic.topic_arn])
        role.allow_key_through(f"sns.{stack.region}", ["Decrypt", "GenerateDataKey"], self._key.key_arn)
        # The action's own key would encrypt on the client, which boto3 cannot undo.
        store = ses.CfnReceiptRule.S3ActionProperty(
            bucket_name=self._data.bucket.bucket_name,
            object_key_prefix=MAIL,
            topic_arn=topic.topic_arn,
            iam_role_arn=role.role_arn,
        )
        rule = ses.CfnReceiptRule(
            self,
            "Rule",
            rule_set_name=setup.rule_set,
            rule=ses.CfnReceiptRule.RuleProperty(
                name=setup.name,
                enabled=True,
                recipients=[setup.address],  # Which also matches it with a plus and a reference.
                scan_enabled=True,
                actions=[ses.CfnReceiptRule.ActionProperty(s3_action=store)],
            ),
        )
        rule.node.add_dependency(role)
        return rule
