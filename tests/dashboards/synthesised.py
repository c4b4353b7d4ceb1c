"""Reads the alarms out of a stage's templates, and the metrics out of a test's output."""

from tests.kit.observed import parsed, readings


def alarms_of(stage):
    """By their name in the runbook."""
    found = [each["Properties"] for each in stage.resources("AWS::CloudWatch::Alarm").values()]
    return {alarm["AlarmName"].split("-", 2)[2]: alarm for alarm in found}


def inputs(alarm):
    """By id, each series that an alarm reads, with its statistic."""
    stats = {query["Id"]: query["MetricStat"] for query in alarm.get("Metrics", []) if "MetricStat" in query}
    stats = stats or {"only": {"Metric": alarm, "Stat": alarm.get("Statistic") or alarm["ExtendedStatistic"]}}
    return {name: (series(stat["Metric"]), stat["Stat"]) for name, stat in stats.items()}


def series(metric):
    return metric["Namespace"], metric["MetricName"], {each["Name"]: each["Value"] for each in metric["Dimensions"]}


def emitted_to(capsys):
    return readings(parsed(capsys.readouterr().out.splitlines()))
