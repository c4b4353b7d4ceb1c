"""The four kinds of widget that the dashboards are made of. A row is 24 wide."""

from collections.abc import Sequence

from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_logs as logs

from dashboards.links import console_links
from dashboards.sources import Sources

Row = list[cloudwatch.IWidget]


def heading(sources: Sources, title: str, words: str) -> Row:
    buttons = " ".join(f"[button:{name}]({link})" for name, link in console_links(sources.deployment).items())
    markdown = f"## {title}: {sources.deployment.prefix}\n{words}\n\n{buttons}"
    return [cloudwatch.TextWidget(markdown=markdown, width=24, height=3)]


def totals(*series: cloudwatch.IMetric) -> Row:
    """One number each, over the whole of the time range that is shown."""
    return [
        cloudwatch.SingleValueWidget(
            title="In this time range", metrics=list(series), set_period_to_time_range=True, width=24, height=3
        )
    ]


def graph(
    title: str,
    left: Sequence[cloudwatch.IMetric],
    right: Sequence[cloudwatch.IMetric] = (),
    *,
    width: int = 8,
    stacked: bool = False,
    alarm_at: float | None = None,
    signed: bool = False,
) -> cloudwatch.IWidget:
    return cloudwatch.GraphWidget(
        title=title,
        left=list(left),
        right=list(right),
        width=width,
        height=6,
        stacked=stacked,
        left_y_axis=None if signed else cloudwatch.YAxisProps(min=0),
        left_annotations=[cloudwatch.HorizontalAnnotation(value=alarm_at, label="alarm")] if alarm_at else None,
    )


def log_table(sources: Sources, title: str, *query: str, log: logs.ILogGroup | None = None) -> cloudwatch.IWidget:
    """Of the functions' logs, unless it is given another."""
    groups = [group.log_group_name for group in ([log] if log else sources.log_groups)]
    return cloudwatch.LogQueryWidget(
        title=title, log_group_names=groups, query_lines=[*query, "limit 25"], width=12, height=7
    )
