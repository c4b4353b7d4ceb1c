"""The Health dashboard's rows for email."""

from typing import get_args

from dashboards.alarms import MAIL_WAIT_SECONDS
from dashboards.sources import Sources
from dashboards.widgets import Row, graph, log_table
from support_crew.aws import metrics
from support_crew.tickets.events import MailFailure


def rows(sources: Sources) -> list[Row]:
    if (mail := sources.mail) is None:
        return []
    ours, queue = sources.ours, sources.queue
    return [
        [
            graph(
                "Mail received, by outcome", sources.each(metrics.MAILS_IN, get_args(metrics.MailOutcome)), stacked=True
            ),
            graph(
                "Mail sent, and failures by cause",
                [ours(metrics.MAILS_OUT, label="sent"), *sources.each(metrics.MAIL_FAILURES, get_args(MailFailure))],
            ),
            graph(
                "Mail queue",
                [queue(mail.name, "ApproximateAgeOfOldestMessage", "seconds that the oldest has waited")],
                [queue(mail.dead_letters, "ApproximateNumberOfMessagesVisible", "dead letters")],
                alarm_at=MAIL_WAIT_SECONDS,
            ),
        ],
        [
            log_table(
                sources,
                "Mail that was set aside, and where it is in the bucket",
                f'filter message = "{metrics.MAIL_RECEIVED}" and outcome != "accepted" and outcome != "report"',
                "sort @timestamp desc",
                "display @timestamp, outcome, object",
            ),
            log_table(
                sources,
                "Mail that did not arrive",
                f'filter message = "{metrics.MAIL_FAILED}"',
                "sort @timestamp desc",
                "display @timestamp, cause, ticket",
            ),
        ],
    ]
