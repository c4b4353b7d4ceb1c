"""When each synthesised alarm fires, and whom it pages."""

from collections import Counter
from statistics import fmean

import pytest

from bff_lambda.telemetry.emf import Emitter
from bff_lambda.telemetry.readings import of_turn
from local_cloud.loopback import Response
from support_crew.aws import metrics
from support_crew.tickets import Outcome
from support_crew.tickets.step_details import LEFT_OUT
from tests.dashboards.synthesised import alarms_of, emitted_to, inputs
from tests.kit.delivering import Delivering
from tests.kit.observed import readings
from tests.kit.synth import default_stage, full_stage, templates_of

pytestmark = pytest.mark.slow
STATISTICS = {"Sum": sum, "Average": fmean, "Minimum": min, "Maximum": max, "SampleCount": len, "p95": max}


def firing(alarms, emitted):
    """Which alarms would fire if every period brought these readings."""

    def fires(alarm):
        values = {}
        for name, (wanted, statistic) in inputs(alarm).items():
            samples = [value for *found, value in emitted if tuple(found) == wanted]
            values[name] = STATISTICS[statistic](samples) if samples else None
        if all(value is None for value in values.values()):
            return alarm["TreatMissingData"] == "breaching"
        formula = next((query["Expression"] for query in alarm.get("Metrics", []) if "Expression" in query), None)
        if formula and "FILL" not in formula and None in values.values():  # A gap in an input is a gap in the result.
            return False
        functions = {"IF": lambda test, yes, no: yes if test else no, "FILL": lambda value, filler: value or filler}
        value = eval(formula, functions, values) if formula else next(iter(values.values()))
        below = {"LessThanThreshold": True, "GreaterThanOrEqualToThreshold": False}[alarm["ComparisonOperator"]]
        return (value < alarm["Threshold"]) == below

    return {name for name, alarm in alarms.items() if fires(alarm)}


def a_delivery(prefix):
    return metrics.NAMESPACE, metrics.DELIVERY_LATENCY.name, metrics.DELIVERY_LATENCY.at(prefix, "worker"), 0.1


@pytest.mark.parametrize(
    ("expected", "space", "name", "by", "limit"),
    [
        ("waiting-mail", "AWS/SQS", "ApproximateAgeOfOldestMessage", {"QueueName": "fernhill-full-mail"}, 900),
        (
            "dead-letters",
            "AWS/SQS",
            "ApproximateNumberOfMessagesVisible",
            {"QueueName": "fernhill-full-mail-dead-letters"},
            1,
        ),
        ("refused-mail", metrics.NAMESPACE, "MailFailures", metrics.MAIL_FAILURES.at("fernhill-full", "refused"), 3),
        ("guest-spend", metrics.NAMESPACE, "GuestBudgetUsed", metrics.GUEST_BUDGET_USED.at("fernhill-full"), 80),
    ],
)
def test_each_channels_alarm_fires_at_its_limit_and_only_where_it_is_on(alarms, expected, space, name, by, limit):
    def at(value):
        return firing(alarms_of(full_stage()), [(space, name, by, value)]) - {"silent-sweeper"}

    assert (at(limit - 1), at(limit)) == (set(), {expected})
    assert expected not in alarms


def test_each_alarm_has_an_action_a_rule_for_missing_data_and_a_runbook_entry(pytestconfig):
    runbook = (pytestconfig.rootpath / "docs" / "runbook.md").read_text()
    for name, alarm in alarms_of(full_stage()).items():
        assert alarm["AlarmActions"] == ["<MonitoringTopic>"]
        assert alarm["TreatMissingData"] == ("breaching" if name == "silent-sweeper" else "notBreaching")
        assert alarm["AlarmDescription"].endswith(f"docs/runbook.md#{name}")
        assert f"\n## {name}\n" in runbook


def test_the_alarms_may_publish_to_their_topic(alarms):
    stage = default_stage()
    assert "KmsMasterKeyId" not in stage.properties("AWS::SNS::Topic", "Monitoring")
    statements = stage.properties("AWS::SNS::TopicPolicy", "Monitoring")["PolicyDocument"]["Statement"]
    [allowed] = [statement for statement in statements if statement["Effect"] == "Allow"]
    assert allowed["Principal"] == {"Service": "cloudwatch.amazonaws.com"}
    start = allowed["Condition"]["ArnLike"]["aws:SourceArn"].rpartition(":alarm:")[2].removesuffix("*")
    assert all(alarm["AlarmName"].startswith(start) for alarm in alarms.values())


def test_an_idle_stage_raises_no_alarm_and_a_dead_one_raises_one(day, alarms):
    assert firing(alarms, readings(day.idle)) == set()
    assert firing(alarms, []) == {"silent-sweeper"}


def test_the_days_two_failed_turns_and_refused_trace_raise_their_alarms_and_no_other(day, alarms):
    assert firing(alarms, readings(day.lines)) == {"failed-turns", "refused-deliveries"}


def test_turns_that_only_the_sweeper_delivers_raise_an_alarm(day, alarms):
    swept = [each for each in readings(day.lines) if each[2].get("Process") != "worker"]
    assert "stopped-worker" in firing(alarms, swept)
    one_turn = [(*each[:3], 1) for each in swept if each[1] == metrics.TURNS.name][:1]
    assert firing(alarms, one_turn) == {"silent-sweeper"}


@pytest.mark.parametrize(
    ("expected", "trouble"),
    [
        (None, {metrics.FAILED_TURNS: [1], metrics.TURNS: [1]}),
        (None, {metrics.FAILED_TURNS: [2], metrics.TURNS: [1000]}),
        (None, {metrics.HANDED_OFF: [100] * 19}),
        ("handoff-rate", {metrics.HANDED_OFF: [100, 0] * 10}),
        ("failing-tools", {metrics.TOOL_FAILURES: [2, 1], metrics.TURNS: [30]}),
        (None, {metrics.TOOL_FAILURES: [2], metrics.TURNS: [2]}),
        ("failing-memory", {metrics.MEMORY_FAILURES: [1] * 3, metrics.TURNS: [3]}),
        (None, {metrics.MEMORY_FAILURES: [1] * 3, metrics.TURNS: [100]}),
        ("api-errors", {metrics.ERRORS: [1] * 5}),
        ("throttles", {metrics.THROTTLES: [5, 5]}),
        ("latency", {metrics.TURN_LATENCY: [30]}),
        ("spend", {metrics.BUDGET_USED: [80]}),
        (None, {metrics.BUDGET_USED: [10, 95]}),
        ("oldest-waiting-ticket", {metrics.OLDEST_WAIT: [4 * 3600]}),
        (None, {metrics.OLDEST_WAIT: [3 * 3600]}),
        ("undelivered-handoffs", {metrics.UNDELIVERED: [1, 2]}),
        (None, {metrics.UNDELIVERED: [1, 0]}),
    ],
)
def test_each_alarm_fires_for_its_own_trouble_and_not_for_a_blip(alarms, expected, trouble):
    prefix = alarms["spend"]["AlarmName"].removesuffix("-spend")
    emitted = [
        (metrics.NAMESPACE, metric.name, metric.at(prefix, *["bff"] * len(metric.dimensions)), value)
        for metric, values in {metrics.SWEEPS: [1], **trouble}.items()
        for value in values
    ]
    emitted.append(a_delivery(prefix))
    assert firing(alarms, emitted) == {expected} - {None}


def test_a_tool_that_is_left_out_raises_an_alarm_on_the_quietest_desk(alarms):
    served = alarms_of(templates_of(None, ("tools.mcp.shop.url=https://mcp.example", "tools.mcp.shop.tools=['a']")))
    prefix = served["spend"]["AlarmName"].removesuffix("-spend")
    for trouble, expected in ((metrics.UNUSABLE_TOOLS, {"unusable-tools"}), (metrics.TOOL_FAILURES, set())):
        counts = {metrics.SWEEPS: 1, trouble: 1, metrics.TURNS: 1}
        emitted = [(metrics.NAMESPACE, metric.name, metric.at(prefix), value) for metric, value in counts.items()]
        assert firing(served, emitted) == expected
    assert "unusable-tools" not in alarms


def test_only_a_tool_that_is_left_out_counts_as_unusable(day):
    turn = day.turns["reply"]
    without = turn.but(steps=(*turn.steps, turn.steps[0].but(kind="tool", name=f"{LEFT_OUT}find")))
    counts = [[each.value for each in of_turn(one) if each.metric == metrics.UNUSABLE_TOOLS] for one in (turn, without)]
    assert counts == [[], [1]]


def test_drafts_mode_is_no_handoff_and_does_not_raise_the_rate_of_those_that_are(day, alarms, capsys):
    reply, veto = day.turns["reply"], day.turns["veto"]
    drafted = reply.but(outcome=Outcome.handoff("rollout", "Held."))
    for turn in [drafted] * 60 + [veto] * 20:
        Emitter(day.run.deployment.prefix).emit(of_turn(turn))
    emitted = emitted_to(capsys)
    assert firing(alarms, [*emitted, a_delivery(day.run.deployment.prefix)]) == {"silent-sweeper"}
    assert fmean(value for _, name, _, value in emitted if name == metrics.HANDED_OFF.name) == 25
    assert Counter(by["Outcome"] for _, _, by, _ in emitted if "Outcome" in by) == {"drafted": 60, "handoff": 20}


def test_an_event_that_a_sink_has_not_taken_raises_an_alarm_by_its_age_until_it_does(alarms, capsys):
    def after(minutes):
        stage.db.wait(minutes=minutes)
        stage.sweep()
        return firing(alarms, emitted_to(capsys))

    with Delivering() as stage:
        stage.receiver.answers["down"] = Response(503)
        stage.start(sinks=["down"]).db.exchange()
        assert [after(0), after(14), after(1)] == [set(), set(), {"undelivered-events"}]
        stage.receiver.answers.clear()
        assert after(1) == set()
