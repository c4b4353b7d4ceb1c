import pytest

from local_cloud.loopback import Response, Server
from support_crew.errors import NotFoundError
from tests.kit.commands import json_on, on

QUESTION = "How long does standard shipping take?"


def test_a_pause_sends_tickets_to_people_with_no_model_call_until_it_is_resumed(run):
    customer = run.client()
    try:
        assert "is now paused" in on(run, "pause").stdout
        again = json_on(run, "pause")
        assert (again["paused"], again["changed"]) == (True, False)
        held = customer.ask(QUESTION)
        assert held["status"] == "with_human"
        assert not run.model.calls
    finally:
        resumed = json_on(run, "resume")
    assert (resumed["paused"], resumed["changed"]) == (False, True)
    assert "was already running" in on(run, "resume").stdout
    assert customer.ask(QUESTION)["messages"][-1]["role"] == "crew"
    assert customer.ticket(held["id"])["status"] == "with_human"


def test_a_command_finds_the_local_run_whichever_stage_it_was_given(run, tmp_path):
    settings = 'company.name = "Shop"\ncategories.all.description = "All."\nstages.first = {}\nstages.dev = {}\n'
    (tmp_path / "crew.toml").write_text(f'name = "{run.deployment.settings.name}"\n{settings}')
    assert on(run, "resume", project=tmp_path).exit_code == 0
    with pytest.raises(NotFoundError, match=r"is not running \S+-first\."):
        on(run, "resume", "--stage", "first", project=tmp_path)


@pytest.mark.parametrize("setting", ["AWS_PROFILE", "HTTP_PROXY"])
def test_a_command_reaches_the_local_run_whatever_the_users_profile_and_proxy(run, monkeypatch, setting):
    with Server() as proxy:
        proxy.serve(lambda _: Response.text(403, "Not through here."))
        monkeypatch.setenv(setting, {"AWS_PROFILE": "missing", "HTTP_PROXY": proxy.url}[setting])
        for name in ("NO_PROXY", "no_proxy", "http_proxy"):
            monkeypatch.delenv(name, raising=False)
        assert "was already running" in on(run, "resume").stdout
