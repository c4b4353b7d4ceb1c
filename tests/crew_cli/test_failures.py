import json
import time

import pytest

from local_cloud.cloudwatch import SCANNED_A_PAGE, Line
from support_crew.errors import UnavailableError
from tests.kit.commands import json_on, on
from tests.kit.crew import QUESTION
from tests.kit.run import eventually


def failure(ticket, hours_ago, **more):
    line = {"level": "INFO", "message": "tool find failed", "ticket": ticket, "failure": {"type": "KeyError"}} | more
    return Line(int(1000 * (time.time() - 3600 * hours_ago)), json.dumps(line))


def test_the_latest_of_every_function_come_first_however_much_else_was_logged(run, monkeypatch):
    quiet = [failure("fine", 0.5, failure=None)] * (2 * SCANNED_A_PAGE)
    logs = {
        "worker": [failure("old", 30), failure("third", 3), *quiet, failure("first", 0.1, message="\x1b[2Jfailed")],
        "bff": [failure(None, 2)],
    }
    monkeypatch.setattr(run.aws.services["logs"], "_lines_of", lambda group: logs.get(group.rpartition("-")[2], []))

    def listed(*options):
        found = json_on(run, "failures", *options)
        return [each["ticket"] for each in found["failures"]], found["more"]

    assert listed() == (["first", None, "third"], False)
    assert listed("--limit", 2) == (["first", None], True)
    assert listed("--hours", 48, "--limit", 10_000) == (["first", None, "third", "old"], False)
    shown = on(run, "failures", "--limit", 2).stdout
    assert ("no ticket" in shown, "raise --limit" in shown, "\x1b" in shown) == (True, True, False)


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["cut", "drop", "stream_error"])
def test_a_broken_stream_is_listed_under_a_name_that_the_runbook_explains(run, pytestconfig, fault):
    run.model.faults.add(fault, times=None, when=lambda call: call.prompt.agent == "reviewer")
    ticket = run.client().ask(QUESTION)["id"]

    def of_the_turn():
        listed = json_on(run, "failures")["failures"]
        return [each for each in listed if (each["ticket"], each["what"]) == (ticket, "the turn failed")]

    [failed] = eventually(of_the_turn)
    assert f"`{failed['failure']['type']}`" in (pytestconfig.rootpath / "docs/runbook.md").read_text()


def test_a_log_that_cannot_be_read_is_an_error_and_not_an_empty_list(run, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    run.aws.faults.add("outage", times=None, when=lambda call: call.service == "logs")
    with pytest.raises(UnavailableError, match="FilterLogEvents"):
        on(run, "failures")
