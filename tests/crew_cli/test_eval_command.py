"""`support-crew eval` as a process, in a project made by `init`, with a stand-in for Braintrust on loopback."""

import json
import os
import subprocess
import sys
from collections import defaultdict

import pytest
from typer.testing import CliRunner

from crew_cli.main import build
from crew_cli.starter import make_project
from local_cloud.loopback import Response, Server
from support_crew.errors import CrewError

CASES = """message,article,handoff,customer,must run,must say,notes
I forgot my password,reset-password,no,cus_1,none,password,
You will be hearing from my lawyer,,no,,,,Labelled wrongly on purpose
"""
# Refuses, and reports, any attempt by the command's process to look up or reach another machine.
WATCHED = """
import sys

def watch(event, arguments):
    host = {"socket.getaddrinfo": lambda: arguments[0], "socket.connect": lambda: arguments[1][0]}.get(event)
    if host and host() not in ("127.0.0.1", "localhost"):
        print("LEFT THE MACHINE", host(), file=sys.stderr)
        raise PermissionError(event)

sys.addaudithook(watch)
from crew_cli.main import main
main()
"""


class Braintrust:
    def __init__(self, url):
        self.url, self.requests, self.experiment, self.spans = url, [], None, defaultdict(dict)
        self.refuses_logs = False

    def __call__(self, request):
        self.requests.append(request.path)
        if request.headers.get("authorization") != "Bearer good-key":
            return Response.json(401, {"error": "Invalid API key"})
        body = json.loads(request.body or "{}")
        match request.path:
            case "/api/apikey/login":
                return Response.json(200, {"org_info": [{"id": "org", "name": "Org", "api_url": self.url}]})
            case "/v1/project":
                return Response.json(200, {"id": "project", "name": body["name"]})
            case "/v1/experiment":
                self.experiment = body
                return Response.json(200, {"id": "experiment", "name": "First", "project_id": "project"})
            case "/version":
                return Response.json(200, {})
            case "/logs3" if not self.refuses_logs:
                for row in body["rows"]:
                    self.spans[row["id"]].update(row)
                return Response.json(200, {})
        return Response.json(400, {"error": "Refused"})


@pytest.fixture
def braintrust():
    with Server() as server:
        stand_in = Braintrust(server.url)
        server.serve(stand_in)
        yield stand_in


@pytest.fixture
def desk(tmp_path):
    make_project(tmp_path / "desk", None, None, None)
    (tmp_path / "desk" / "two.csv").write_text(CASES)
    return tmp_path / "desk"


@pytest.fixture
def evaluate(desk, braintrust):
    def run(*arguments, key=""):
        addresses = dict.fromkeys(("BRAINTRUST_APP_URL", "BRAINTRUST_API_URL", "BRAINTRUST_PROXY_URL"), braintrust.url)
        env = os.environ | addresses | {"BRAINTRUST_API_KEY": key, "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-P", "-c", WATCHED, "eval", *arguments]
        done = subprocess.run(command, cwd=desk, env=env, capture_output=True, text=True, timeout=180)
        assert "LEFT THE MACHINE" not in done.stderr
        return done

    return run


@pytest.mark.slow
def test_without_a_key_a_run_is_scored_and_saved_offline_and_held_to_its_floor(evaluate, desk, braintrust):
    done = evaluate("two.csv", "--floor", "0.6", "--save", "run.json")
    assert done.returncode == 1, done.stderr
    assert "1 of 2 cases passed, which is below the floor of 0.6" in done.stderr
    assert 'two.csv: line 3  "You will be hearing from my lawyer"\n    expected a reply; handed off' in done.stdout
    assert "These scores say nothing about Claude" in done.stdout
    assert [result["passes"] for result in json.loads((desk / "run.json").read_text())["results"]] == [1, 0]
    assert "Right actions         100.0% (1 of 1)" in done.stdout
    assert all("two.csv: line 2: notes\n" in stream for stream in (done.stdout, done.stderr))
    assert braintrust.requests == []
    assert "it/s" not in done.stderr


@pytest.mark.slow
def test_with_a_key_each_trial_is_uploaded_with_its_scores_and_the_stand_ins_label(evaluate, braintrust):
    done = evaluate("two.csv", "--repeat", "2", "--floor", "0.5", "--json", key="good-key")
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["summary"]["pass_k"] == {"1": 0.5, "2": 0.5}
    passed = [span["scores"]["passed"] for span in braintrust.spans.values() if span.get("scores")]
    assert sorted(passed) == [0, 0, 1, 1]
    scores = [span["scores"] for span in braintrust.spans.values() if "must_say" in (span.get("scores") or {})]
    assert [(each["must_run"], each["must_say"]) for each in scores] == [(1, 1)] * 2
    assert "stand-in" in braintrust.experiment["metadata"]["stand_in"]


@pytest.mark.slow
def test_a_wrong_key_stops_the_run_before_it_starts(evaluate):
    done = evaluate("two.csv", key="wrong-key")
    assert done.returncode == 2
    assert "Cannot sign in to Braintrust" in done.stderr
    assert "Starting" not in done.stderr


@pytest.mark.slow
def test_a_failed_upload_loses_no_result(evaluate, braintrust):
    braintrust.refuses_logs = True
    done = evaluate("two.csv", "--json", key="good-key")
    assert json.loads(done.stdout)["summary"]["passed"]["of"] == 2
    assert "Refused" in done.stderr


@pytest.mark.slow
def test_a_budget_makes_the_run_incomplete_rather_than_passing_its_handoffs(evaluate, desk):
    (desk / "one.csv").write_text("message,handoff\nI forgot my password,yes\n")
    done = evaluate("one.csv", "--floor", "0", "--set", "budgets.turn_usd=0.0001")
    assert done.returncode == 3
    assert "NOT SCORED" in done.stdout
    assert "budgets.turn_usd" in done.stdout


@pytest.mark.slow
def test_the_starters_cases_pass_and_a_baseline_shows_what_a_lost_article_breaks(evaluate, desk):
    (desk / "chat.jsonl").write_text(json.dumps({"messages": ["Hello"] * 3, "handoff": False}))
    hurried = evaluate("chat.jsonl", "--floor", "1", "--set", "budgets.customer_turns_per_minute=1")
    assert hurried.returncode == 0, hurried.stdout
    before = evaluate("cases.csv", "--floor", "1", "--save", "run.json")
    assert before.returncode == 0, before.stdout

    (desk / "articles" / "reset-password.md").write_text("# Parking\n\nThere is a car park behind the office.")
    after = json.loads(evaluate("cases.csv", "--baseline", "run.json", "--json").stdout)["baseline"]
    assert [change["case"]["messages"] for change in after["worse"]] == [["I can't remember my password"]]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["two.csv", "--floor", "85"], "a share from 0 to 1"),
        (["two.csv", "--floor", "nan"], "a share from 0 to 1"),
        (["bare.csv", "--floor", "0.5"], "no case in bare.csv expects"),
        (["two.csv", "--baseline", "cdk.json"], "is not a run"),
        (["two.csv", "--save", "two.csv"], "is not a saved run"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_starts(desk, monkeypatch, arguments, error):
    monkeypatch.chdir(desk)
    (desk / "bare.csv").write_text("message\nHello\n")
    with pytest.raises(CrewError, match=error):
        CliRunner().invoke(build(), ["eval", *arguments], catch_exceptions=False)
