"""What do the models cost, and do our token counts agree with Bedrock's?"""

from dashboards.sources import Sources
from dashboards.widgets import Row, graph, heading, log_table, totals
from support_crew.aws import metrics

BEDROCK_TOKENS = {
    "input": "InputTokenCount",
    "output": "OutputTokenCount",
    "cache_read": "CacheReadInputTokenCount",
    "cache_write": "CacheWriteInputTokenCount",
}
INTRODUCTION = (
    "Model calls only, in US dollars: Runtime, Memory, Lambda and the other services are left out, and so is any call "
    "whose usage is unknown. For exact totals, run `support-crew costs`."
)


def rows(sources: Sources) -> list[Row]:
    ours, deployment = sources.ours, sources.deployment
    models = dict.fromkeys(model.id for model in deployment.models.values())
    label = f"of the guests' own ${deployment.settings.guests.day_usd}"
    guests = [ours(metrics.GUEST_BUDGET_USED, statistic="Maximum", label=label)] * deployment.settings.has_guests
    return [
        heading(sources, "Cost", INTRODUCTION),
        totals(
            ours(metrics.TURN_DOLLARS, label="Dollars"),
            ours(metrics.TURN_DOLLARS, statistic="Average", label="Dollars a turn"),
            ours(metrics.CACHE_SAVINGS, label="Dollars saved by the cache"),
            ours(metrics.UNKNOWN_CALLS, label="Calls of unknown usage"),
        ),
        [
            graph(
                "Dollars by agent and model",
                [ours(metrics.DOLLARS, agent, model.id) for agent, model in deployment.models.items()],
                stacked=True,
            ),
            graph(
                "Dollars a turn",
                [ours(metrics.TURN_DOLLARS, statistic=rank, label=rank) for rank in ("Average", "p95", "Maximum")],
            ),
            graph(
                f"Share of the day's ${deployment.settings.budgets.service_day_usd} used or reserved",
                [ours(metrics.BUDGET_USED, statistic="Maximum", label="of the budget"), *guests],
                alarm_at=deployment.settings.alarms.budget_percent,
            ),
        ],
        [
            graph(
                "Cache savings",
                [ours(metrics.CACHE_SAVINGS, label="dollars, less the surcharge on writes")],
                width=6,
                signed=True,
            ),
            graph("Calls of unknown usage", [ours(metrics.UNKNOWN_CALLS, label="calls")], width=6),
            log_table(
                sources,
                "Most expensive tickets",
                f'filter message = "{metrics.TURN_CLOSED}"',
                "stats sum(usd) as dollars, count(*) as turns, sum(unknown_calls) as calls_left_out by ticket",
                "sort dollars desc",
            ),
        ],
        *(
            [
                graph(
                    f"{kind.replace('_', ' ').capitalize()} tokens: ours, and Bedrock's for the whole account",
                    [ours(metrics.TOKENS[kind], model, label=f"Ours: {model}") for model in models]
                    + [sources.bedrock(BEDROCK_TOKENS[kind], model) for model in models],
                    width=12,
                )
                for kind in pair
            ]
            for pair in (("input", "output"), ("cache_read", "cache_write"))
        ),
    ]
