"""Is it working? Our own view of the turns comes first, and below it the services that they depend on."""

from collections.abc import Sequence
from typing import get_args

from aws_cdk import aws_cloudwatch as cloudwatch

from dashboards import mail
from dashboards.alarms import UNDELIVERED_SECONDS
from dashboards.sources import Sources
from dashboards.widgets import Row, graph, heading, log_table, totals
from support_crew.aws import metrics
from support_crew.settings.schema import AGENTS
from support_crew.subscriptions import subscriptions
from support_crew.tickets import OutcomeKind

INTRODUCTION = "`support-crew failures` lists what failed, and `support-crew trace TICKET` shows why."
DELIVERERS = ("worker", "sweeper")
MEMORY_OPERATIONS = ("RetrieveMemoryRecords", "CreateEvent")
OUTCOMES = {
    "asked": "asked to confirm",
    "cancelled": "not confirmed",
    "noted": "already with a person",
    "stopped": "closed in mid-turn",
    metrics.DRAFTED: "held in drafts mode",
}


def rows(sources: Sources, alarms: Sequence[cloudwatch.IAlarm]) -> list[Row]:
    ours = sources.ours
    return [
        heading(sources, "Health", INTRODUCTION),
        [cloudwatch.AlarmStatusWidget(title="Alarms", alarms=list(alarms), width=24, height=3)],
        totals(
            ours(metrics.TURNS, label="Turns"),
            ours(metrics.FAILED_TURNS, label="Failed turns"),
            ours(metrics.THROTTLES, label="Throttled calls"),
            ours(metrics.TURN_LATENCY, statistic="p50", label="Median turn"),
            ours(metrics.TURN_LATENCY, statistic="p95", label="95th percentile"),
        ),
        *_turns(sources),
        *_deliveries(sources),
        *mail.rows(sources),
        *_services(sources),
    ]


def _turns(sources: Sources) -> list[Row]:
    ours, settings = sources.ours, sources.deployment.settings
    return [
        [
            graph(
                "Turns by outcome",
                [
                    ours(metrics.OUTCOMES, kind, label=OUTCOMES.get(kind))
                    for kind in (*get_args(OutcomeKind), metrics.DRAFTED)
                ],
                stacked=True,
            ),
            graph(
                "Errors",
                [
                    ours(metrics.FAILED_TURNS, label="failed turns"),
                    ours(metrics.TOOL_FAILURES, label="failed tool calls"),
                    ours(metrics.MEMORY_FAILURES, label="failed recalls"),
                    ours(metrics.OVERDUE_TURNS, label="turns left to the sweeper"),
                    *(ours(metrics.ERRORS, process, label=f"{process} errors") for process in sources.functions),
                ],
                stacked=True,
            ),
            graph("Throttled calls", [ours(metrics.THROTTLES, label="including those that a retry saved")]),
        ],
        [
            graph(
                "Turn latency",
                [ours(metrics.TURN_LATENCY, statistic=rank, label=rank) for rank in ("p50", "p95", "p99")],
                alarm_at=settings.alarms.latency_seconds,
                width=6,
            ),
            *(
                graph(
                    f"Latency by agent, {rank}",
                    [ours(metrics.AGENT_LATENCY, agent, statistic=rank) for agent in AGENTS],
                    width=6,
                )
                for rank in ("p50", "p95")
            ),
            graph(
                "Cold starts", sources.each(metrics.COLD_STARTS, ("agent", *sources.functions)), width=6, stacked=True
            ),
        ],
        [
            log_table(
                sources,
                "Latest failures",
                "filter ispresent(failure.type)",
                "sort @timestamp desc",
                "display @timestamp, message, subscriber, failure.type, failure.reason, ticket, trace_id",
            ),
            log_table(
                sources,
                "Slowest turns",
                f'filter message = "{metrics.TURN_CLOSED}"',
                "sort seconds desc",
                "display seconds, ticket, outcome, trace_id",
            ),
        ],
    ]


def _deliveries(sources: Sources) -> list[Row]:
    ours, function, settings = sources.ours, sources.function, sources.deployment.settings
    return [
        [
            graph(
                "Deliveries, by who made them",
                [ours(metrics.DELIVERY_LATENCY, process, statistic="SampleCount") for process in DELIVERERS],
                stacked=True,
            ),
            graph(
                "From event to delivery, 95th percentile",
                [ours(metrics.DELIVERY_LATENCY, process, statistic="p95") for process in DELIVERERS],
            ),
            graph(
                "Worker: lag",
                [function("worker", name, "Maximum") for name in ("IteratorAge", "AsyncEventAge")],
            ),
        ],
        [
            graph("Sweeps", [ours(metrics.SWEEPS)]),
            graph(
                "Deliveries that failed",
                [
                    *sources.each(metrics.DELIVERY_FAILURES, subscriptions(settings)),
                    ours(metrics.REFUSED_DELIVERIES, label="of all, refused for good"),
                ],
            ),
            graph(
                "Age of the oldest undelivered event",
                [ours(metrics.OLDEST_UNDELIVERED, statistic="Maximum", label="seconds in the outbox")],
                alarm_at=UNDELIVERED_SECONDS,
            ),
        ],
    ]


def _services(sources: Sources) -> list[Row]:
    runtime, memory, function, table = sources.runtime, sources.memory, sources.function, sources.dynamodb
    return [
        [
            graph("Runtime: traffic", [runtime("Invocations"), runtime("Sessions")], [runtime("Latency", "p95")]),
            graph("Runtime: errors", [runtime(name) for name in ("SystemErrors", "UserErrors", "Throttles")]),
            graph(
                "Memory",
                [memory(operation, "Invocations") for operation in MEMORY_OPERATIONS],
                [memory(operation, "Latency", "p95") for operation in MEMORY_OPERATIONS],
            ),
        ],
        [
            graph(
                "Lambda: traffic",
                [
                    function(process, *series)
                    for process in ("bff", "worker")
                    for series in (("Invocations", "Sum"), ("ConcurrentExecutions", "Maximum"))
                ],
                [function(process, "Duration", "p95") for process in sources.functions],
            ),
            graph(
                "Lambda: errors",
                [function(process, name) for process in sources.functions for name in ("Errors", "Throttles")],
            ),
            graph(
                "DynamoDB",
                [table("ConsumedReadCapacityUnits"), table("ConsumedWriteCapacityUnits")],
                [table("ReadThrottleEvents"), table("WriteThrottleEvents"), table("TransactionConflict")],
            ),
        ],
    ]
