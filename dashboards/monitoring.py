"""A stage's three dashboards, its alarms, and the topic that they page."""

from collections.abc import Sequence

import aws_cdk as cdk
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_cloudwatch_actions as actions
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from aws_cdk import aws_sns_subscriptions as subscriptions
from constructs import Construct

from dashboards import alarms, cost, health, quality
from dashboards.sources import Sources
from support_crew.aws.metrics import DASHBOARDS


class Monitoring(Construct):
    def __init__(self, scope: Construct, id: str, sources: Sources) -> None:
        super().__init__(scope, id)
        self._prefix = sources.deployment.prefix
        self.topic = self._topic(sources.deployment.settings.alarms.emails)
        add_dashboards(self, sources, [self._alarm(rule) for rule in alarms.rules(sources)])

    def _topic(self, emails: tuple[str, ...]) -> sns.Topic:
        # Not encrypted: CloudWatch may not use SNS's own key, and an alarm holds nothing of a customer's.
        topic = sns.Topic(self, "Topic", topic_name=f"{self._prefix}-alarms", enforce_ssl=True)
        stack = cdk.Stack.of(self)
        our_alarms = f"arn:{stack.partition}:cloudwatch:{stack.region}:{stack.account}:alarm:{self._prefix}-*"
        # Enforcing TLS replaces the topic's default policy, which is what let alarms publish.
        topic.add_to_resource_policy(
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={"ArnLike": {"aws:SourceArn": our_alarms}},
            )
        )
        for email in dict.fromkeys(emails):
            topic.add_subscription(subscriptions.EmailSubscription(email))
        cdk.CfnOutput(stack, "AlarmTopic", value=topic.topic_arn, description="Subscribe your pager here")
        return topic

    def _alarm(self, rule: alarms.Rule) -> cloudwatch.Alarm:
        compare, missing = cloudwatch.ComparisonOperator, cloudwatch.TreatMissingData
        alarm = cloudwatch.Alarm(
            self,
            rule.name,
            alarm_name=f"{self._prefix}-{rule.name}",
            alarm_description=f"{rule.meaning} Runbook: docs/runbook.md#{rule.name}",
            metric=rule.series,
            threshold=rule.threshold,
            datapoints_to_alarm=rule.breaches,
            evaluation_periods=rule.out_of,
            comparison_operator=(
                compare.LESS_THAN_THRESHOLD if rule.heartbeat else compare.GREATER_THAN_OR_EQUAL_TO_THRESHOLD
            ),
            treat_missing_data=missing.BREACHING if rule.heartbeat else missing.NOT_BREACHING,
        )
        page = actions.SnsAction(self.topic)
        alarm.add_alarm_action(page)
        alarm.add_ok_action(page)
        return alarm


def add_dashboards(
    scope: Construct, sources: Sources, watching: Sequence[cloudwatch.IAlarm]
) -> dict[str, cloudwatch.Dashboard]:
    pages = (health.rows(sources, watching), cost.rows(sources), quality.rows(sources))
    return {
        name: cloudwatch.Dashboard(scope, name, dashboard_name=f"{sources.deployment.prefix}-{name}", widgets=rows)
        for name, rows in zip(DASHBOARDS, pages, strict=True)
    }
