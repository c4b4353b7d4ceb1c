"""The dashboards, the alarms and the online evaluations."""

from constructs import Construct

from dashboards.monitoring import Monitoring
from dashboards.sources import Sources
from stacks.agent import AgentStack
from stacks.data import DataStack
from stacks.edge import EdgeStack
from stacks.evaluations import score_tickets
from stacks.stage_stack import StageStack
from support_crew.aws.deployment import Deployment


class MonitoringStack(StageStack):
    def __init__(
        self, scope: Construct, deployment: Deployment, *, data: DataStack, agent: AgentStack, edge: EdgeStack
    ) -> None:
        super().__init__(scope, deployment, "monitoring", "dashboards and alarms")
        functions = {"bff": edge.bff, "worker": edge.worker, "sweeper": edge.sweeper}
        if edge.mail:
            functions["mail"] = edge.mail.function
        evaluations = deployment.evaluations
        sources = Sources(
            deployment=deployment,
            functions=functions,
            log_groups=tuple(function.log_group for function in functions.values()),
            table=data.table,
            runtime_arn=agent.runtime_arn,
            runtime_name=agent.runtime_name,
            memory_arn=data.memory.memory_arn,
            scores=score_tickets(self, evaluations, agent.runtime_name) if evaluations else None,
        )
        Monitoring(self, "Monitoring", sources)
