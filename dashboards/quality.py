"""What do customers ask, how much does the crew settle, and how long do the others wait?"""

from typing import get_args

from dashboards.sources import Sources
from dashboards.widgets import Row, graph, heading, log_table, totals
from support_crew.aws import metrics
from support_crew.tickets import HandoffReason, Rating

INTRODUCTION = (
    "The handoff rate leaves out turns that staff took over, and those during a pause. A reply that only drafts mode "
    "held is not counted as a handoff."
)


def rows(sources: Sources) -> list[Row]:
    ours, each, settings = sources.ours, sources.each, sources.deployment.settings
    reasons = [reason for reason in get_args(HandoffReason) if reason != "rollout"]
    return [
        heading(sources, "Quality", INTRODUCTION),
        totals(
            ours(metrics.OUTCOMES, "reply", label="Replies"),
            ours(metrics.HANDED_OFF, statistic="Average", label="Handoff rate"),
            ours(metrics.HANDOFFS, "veto", label="Vetoes"),
            ours(metrics.FEEDBACK, "up", label="Rated up, net"),
            ours(metrics.FEEDBACK, "down", label="Rated down, net"),
        ),
        [
            graph("Turns by category", each(metrics.CATEGORIES, settings.categories), stacked=True, width=7),
            graph("The reviewer's verdicts", each(metrics.REVIEWS, metrics.VERDICTS), stacked=True, width=6),
            graph("Ratings given, less those changed", each(metrics.FEEDBACK, get_args(Rating)), signed=True, width=6),
            graph("Playbook version", [ours(metrics.PLAYBOOK_VERSION, statistic="Maximum", label="in use")], width=5),
        ],
        [
            graph("Handoffs by reason", each(metrics.HANDOFFS, reasons), stacked=True),
            graph(
                "Handoff rate",
                [ours(metrics.HANDED_OFF, statistic="Average", label="of turns (the alarm is by the hour)")],
                alarm_at=settings.alarms.handoff_percent,
                width=6,
            ),
            graph(
                "Queue",
                [
                    ours(metrics.WAITING_TICKETS, statistic="Maximum", label="tickets waiting"),
                    ours(metrics.UNDELIVERED, statistic="Maximum", label="notices undelivered"),
                ],
                width=5,
            ),
            graph(
                "Longest wait",
                [ours(metrics.OLDEST_WAIT, statistic="Maximum", label="for a person")],
                alarm_at=60 * settings.alarms.waiting_minutes,
                width=5,
            ),
        ],
        *_scores(sources),
        [
            log_table(
                sources,
                "Latest turns that ended in a handoff",
                f'filter message = "{metrics.TURN_CLOSED}" and outcome = "handoff"',
                "sort @timestamp desc",
                "display @timestamp, ticket, reason, category, trace_id",
            ),
            log_table(
                sources,
                "Latest replies rated down",
                f'filter message = "{metrics.REPLY_RATED}"',
                "stats latest(rating) as stands, latest(@timestamp) as rated by ticket, reply",
                'filter stands = "down"',
                "sort rated desc",
            ),
        ],
    ]


def _scores(sources: Sources) -> list[Row]:
    if (evaluations := sources.deployment.evaluations) is None:
        return []
    score = "attributes.gen_ai.evaluation.score.value"
    averages, counts = (
        [sources.score(evaluator, statistic, name) for name, evaluator in evaluations.ids.items()]
        for statistic in ("Average", "SampleCount")
    )
    return [
        [
            graph(f"Scores from 0 to 1, on {evaluations.percent:g}% of tickets", averages, width=7),
            graph("Scores given", counts, width=5),
            log_table(
                sources,
                "Latest scores under 0.5",
                f"filter {score} < 0.5",
                "sort @timestamp desc",
                f"fields attributes.session.id as ticket, attributes.gen_ai.evaluation.name as evaluator, {score} as "
                "score, attributes.gen_ai.evaluation.explanation as why",
                log=sources.scores,
            ),
        ]
    ]
