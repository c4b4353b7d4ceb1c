"""The synthesised dashboards, against what real local turns emitted and against CloudWatch's rules."""

import html
import json
import re
from collections import Counter
from itertools import combinations

import pytest

from support_crew.aws import metrics
from support_crew.rules.change import Change
from support_crew.rules.customers import rate
from support_crew.store import desk
from tests.dashboards.synthesised import emitted_to, inputs
from tests.kit.commands import json_on, on
from tests.kit.delivering import Delivering
from tests.kit.observed import MARKER, output_of, parsed, readings
from tests.kit.store import ADA
from tests.kit.synth import default_stage, full_stage

pytestmark = pytest.mark.slow
QUERY_WORDS = {
    "filter",
    "sort",
    "desc",
    "display",
    "limit",
    "stats",
    "as",
    "by",
    "and",
    "sum",
    "count",
    "ispresent",
    "latest",
}
ONLY_ALARMED = {metrics.UNUSABLE_TOOLS, metrics.HELPDESK_BEHIND}
CHANNEL_METRICS = (metrics.MAILS_IN, metrics.MAILS_OUT, metrics.MAIL_FAILURES, metrics.GUEST_BUDGET_USED)


@pytest.fixture
def bodies():
    return bodies_of(default_stage())


def bodies_of(stage):
    found = stage.resources("AWS::CloudWatch::Dashboard").values()
    return {each["Properties"]["DashboardName"]: json.loads(each["Properties"]["DashboardBody"]) for each in found}


def widgets(bodies, kind):
    return [widget["properties"] for body in bodies.values() for widget in body["widgets"] if widget["type"] == kind]


def drawn(bodies):
    entries = [entry for widget in widgets(bodies, "metric") for entry in widget["metrics"]]
    plain = [[part for part in entry if isinstance(part, str)] for entry in entries]
    return [(space, name, dict(zip(by[::2], by[1::2], strict=True))) for space, name, *by in plain]


def named(bodies, alarms):
    watched = [found for alarm in alarms.values() for found, _ in inputs(alarm).values()]
    return [(name, by) for space, name, by in [*drawn(bodies), *watched] if space == metrics.NAMESPACE]


def test_the_widgets_and_alarms_name_exactly_the_metrics_that_are_emitted(day, bodies, alarms):
    emitted = {(name, frozenset(by)) for space, name, by, _ in readings(day.lines) if space == metrics.NAMESPACE}
    assert {(name, frozenset(by)) for name, by in named(bodies, alarms)} == emitted
    assert {name for name, _ in emitted} == {
        metric.name for metric in metrics.CATALOGUE if metric not in (*CHANNEL_METRICS, *ONLY_ALARMED)
    }


def test_with_the_channels_on_every_metric_is_drawn_and_so_is_the_mail_function():
    found = drawn(bodies_of(full_stage()))
    ours = {(name, frozenset(by)) for space, name, by in found if space == metrics.NAMESPACE}
    graphed = set(metrics.CATALOGUE) - ONLY_ALARMED
    assert ours == {(metric.name, frozenset({metrics.DEPLOYMENT, *metric.dimensions})) for metric in graphed}
    assert ("AWS/Lambda", "Errors", {"FunctionName": "<Mail>"}) in found
    queues = {each["Properties"]["QueueName"] for each in full_stage().resources("AWS::SQS::Queue").values()}
    assert {by["QueueName"] for space, _, by in found if space == "AWS/SQS"} == queues


def test_every_series_that_was_emitted_is_drawn(day, bodies):
    # The synthesised stage has none of this run's sinks.
    emitted = [
        (space, name, by) for space, name, by, _ in readings(day.lines) if "sink." not in by.get("Subscriber", "")
    ]
    assert [each for each in emitted if each not in drawn(bodies)] == []


def test_no_customer_or_ticket_is_a_dimension(day):
    dimensions = {name for _, _, by, _ in readings(day.lines) for name in by}
    assert dimensions == set("Deployment Outcome Agent Process Subscriber Model Category Verdict Reason Rating".split())  # noqa: SIM905


def test_every_field_that_a_query_reads_is_in_the_lines_that_it_selects(day, bodies):
    def has(line, field):
        head, _, rest = field.partition(".")
        return head in line and (not rest or has(line[head], rest))

    queries = [widget["query"] for widget in widgets(bodies, "log")]
    assert len(queries) == 5
    for query in queries:
        commands = " ".join(part for part in query.split("|") if not part.strip().startswith("SOURCE"))
        equal, present = re.findall(r'(\w+) = "([^"]+)"', commands), re.findall(r"ispresent\((.+?)\)", commands)
        made = set(re.findall(r" as (\w+)", commands))
        equal = [(field, value) for field, value in equal if field not in made]
        selected = [
            line
            for line in day.lines
            if all(line.get(field) == value for field, value in equal) and all(has(line, field) for field in present)
        ]
        words = set(re.findall(r"(?<![@\w])[a-z][\w.]*", re.sub(r'"[^"]*"', "", commands)))
        fields = words - QUERY_WORDS - made
        assert any(all(has(line, field) for field in fields) for line in selected), query


def test_widgets_fit_the_grid_and_do_not_overlap(bodies):
    assert [name.rpartition("-")[2] for name in bodies] == list(metrics.DASHBOARDS)
    for body in [*bodies.values(), *bodies_of(full_stage()).values()]:
        cells = [
            {(x, y) for x in range(w["x"], w["x"] + w["width"]) for y in range(w["y"], w["y"] + w["height"])}
            for w in body["widgets"]
        ]
        assert not any(one & other for one, other in combinations(cells, 2))
        assert {x for x, _ in set().union(*cells)} == set(range(24))


def test_bodies_follow_cloudwatchs_structure(bodies):
    required = {"text": {"markdown"}, "alarm": {"alarms"}, "metric": {"metrics", "region"}, "log": {"query", "region"}}
    for body in bodies.values():
        assert body.keys() <= {"widgets", "start", "end", "periodOverride", "variables"}
        for widget in body["widgets"]:
            assert widget.keys() == {"type", "x", "y", "width", "height", "properties"}
            assert required[widget["type"]] <= widget["properties"].keys()
    for widget in widgets(bodies, "metric"):
        assert widget["view"] in ("timeSeries", "singleValue")
        for *names, options in widget["metrics"]:
            assert len(names) % 2 == 0
            assert all(isinstance(name, str) and name for name in names)
            assert options.keys() <= {"label", "stat", "period", "yAxis"}
            assert re.fullmatch(r"Sum|SampleCount|Average|Minimum|Maximum|p\d\d", options.get("stat", "Average"))
    assert all(re.match(r"(SOURCE '[^']+' \| ){3}filter ", w["query"]) for w in widgets(bodies, "log"))


def test_each_dashboard_links_to_the_traces(bodies):
    pages = [widget["markdown"] for widget in widgets(bodies, "text")]
    assert [("#gen-ai-observability" in page, "transaction-search" in page) for page in pages] == [(True, True)] * 3


def test_the_preview_draws_the_deployed_widgets_from_what_the_run_emitted(day, bodies, tmp_path):
    day.run.wait_for_worker()
    shown = on(day.run, "dashboards", "--out", tmp_path / "preview.html").stdout
    page, emitted = (tmp_path / "preview.html").read_text(), readings(parsed(output_of(day.run)))
    assert (tmp_path / "preview.html").as_uri() in shown
    assert page.count("Preview, not CloudWatch") == 3
    titles = [widget["properties"].get("title") for body in bodies.values() for widget in body["widgets"]]
    assert list(map(html.unescape, re.findall("<h2>(.*?)</h2>", page))) == list(filter(None, titles))
    for label, metric in (("Turns", metrics.TURNS), ("Failed turns", metrics.FAILED_TURNS)):
        total = sum(value for _, name, _, value in emitted if name == metric.name)
        assert f"<dt>{label}</dt><dd>{total:.0f}</dd>" in page
    assert sum(map(int, re.findall(r"<title>veto: (\d+)</title>", page))) == 1
    assert "<dd>--</dd>" not in page
    assert "Latest failures</h2><p>Run <code>support-crew failures --local</code>" in page


def test_the_failures_command_lists_what_the_dashboards_query_selects(day):
    listed = json_on(day.run, "failures", "--limit", 1000)["failures"]
    logged = {(line.get("ticket"), line["failure"]["type"]) for line in day.lines if line.get("failure")}
    assert {(each["ticket"], each["failure"]["type"]) for each in listed} >= logged
    tool = next(each for each in listed if each["what"] == "tool look_up failed")
    assert (tool["ticket"], tool["failure"]["type"]) == (day.turns["broken tool"].ticket, "LookupError")
    shown = on(day.run, "failures").stdout
    assert f"{tool['ticket']}  tool look_up failed  LookupError\n    at " in shown
    assert "sink.braintrust: a delivery was refused for good  Http400" in shown
    assert MARKER not in shown + json.dumps(listed)


def answer(query, lines):
    """As Logs Insights documents `filter` by equality, and `stats` with `latest`. The lines are in order of time."""
    for command in (part.strip() for part in query.split("|")):
        if found := re.fullmatch(r'filter (\w+) = "(.+)"', command):
            lines = [line for line in lines if line.get(found[1]) == found[2]]
        elif found := re.fullmatch("stats (.+) by (.+)", command):
            keys, names = found[2].split(", "), re.findall(r"latest\(@?(\w+)\) as (\w+)", found[1])
            last = {tuple(line[key] for key in keys): line for line in lines}
            lines = [
                {key: line[key] for key in keys} | {new: line[old] for old, new in names} for line in last.values()
            ]
        else:
            assert command.startswith(("SOURCE", "sort", "limit")), command
    return lines


def test_a_reply_counts_once_as_its_latest_rating(bodies, capsys):
    [table] = [widget["query"] for widget in widgets(bodies, "log") if "rated down" in widget["title"]]
    with Delivering() as stage:
        db = stage.start().db
        db.exchange("ends-down")
        for rating in ("down", "up", "down", "down"):
            desk.rate(db.table, ADA, "ends-down", 2, rating)
        stage.work("metrics")
        # These skip the table, which moto would copy 400 times.
        reply = db.exchange("ends-up").turn.published
        flips = Change(db.ticket("ends-up"), db.table.settings, db.time, by=ADA)
        for rating in ["down", "up"] * 200:
            rate(flips, reply, rating)
            reply = flips.messages[-1]
            stage.dispatcher.subscribers["metrics"](flips.events[-1])()
    assert len(stage.said(metrics.REPLY_RATED)) == 403
    sums = Counter()
    for _, name, by, value in emitted_to(capsys):
        if name == metrics.FEEDBACK.name:
            sums[by["Rating"]] += value
    assert sums == {"up": 1, "down": 1}
    assert [(row["ticket"], row["reply"]) for row in answer(table, stage.said(metrics.REPLY_RATED))] == [
        ("ends-down", 2)
    ]


def test_a_rating_that_is_taken_back_later_is_not_hidden_below_the_axis(bodies):
    graphs = [each for each in widgets(bodies, "metric") if each["view"] == "timeSeries"]
    [graph] = [each for each in graphs if each["metrics"][0][1] == metrics.FEEDBACK.name]
    assert not graph.get("stacked")
    assert "min" not in graph["yAxis"].get("left", {})


def test_monitoring_bills_no_more_series_and_alarm_metrics_than_it_was_priced_with(bodies, alarms):
    series = {(name, *by.values()) for name, by in named(bodies, alarms)}
    assert (len(series), sum(len(inputs(alarm)) for alarm in alarms.values())) == (83, 21), "Update docs/scale.md."
