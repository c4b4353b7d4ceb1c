from decimal import Decimal

import pytest

from agent_container.model.meter import ATTEMPTS
from support_crew.cost import Rates
from tests.kit.crew import QUESTION, billed, booked, by, resolution, roles, script, staff_view, steps, verdict


def test_a_tickets_cost_equals_the_models_ledger_with_caching_throttles_and_a_revision(run):
    script(run, resolver=[resolution("An answer.")], reviewer=[verdict("revise"), verdict("approve")])
    run.model.faults.add("throttle", when=by("triage"))
    run.model.faults.add("throttle", when=by("reviewer"))
    ada = run.client()
    view = staff_view(run, ada.ask("And then?", ada.ask(QUESTION)["id"]))

    assert roles(view) == ["customer", "crew"] * 2
    assert len(steps(view, "model")) == len(run.model.calls) == 10
    assert booked(view) == billed(run, view["id"])
    assert view["cost"]["complete"] and view["cost"]["cache_read"] > 0
    for call in (step["call"] for step in steps(view, "model")):
        assert Decimal(call["usd"]) < Decimal(call["worst_usd"])
        assert Rates(**call["rates"]) in [model.rates for model in run.deployment.models.values()]


@pytest.mark.parametrize("fault", ["cut", "drop", "stream_error", "error"])
def test_a_call_whose_usage_never_came_is_retried_and_marks_the_cost_incomplete(run, fault):
    run.model.faults.add(fault, when=by("resolver"))
    view = staff_view(run, run.client().ask(QUESTION))
    assert roles(view) == ["customer", "crew"]
    assert [step["call"]["usd"] is None for step in steps(view, "model")] == [False, True, False, False]
    assert not view["cost"]["complete"] and not view["turns"][0]["cost"]["complete"]


def test_retries_are_bounded_and_end_with_a_person(run):
    run.model.faults.add("unavailable", times=None)
    view = staff_view(run, run.client().ask(QUESTION))
    assert sum(map(by("triage"), run.model.calls)) == 4
    assert (view["handoff"]["reason"], view["cost"]["usd"], view["cost"]["complete"]) == ("failure", "0", True)


def test_calls_of_unknown_usage_use_up_the_turns_budget_at_their_worst(run):
    script(run, resolver=[resolution("An answer. " * 700)], reviewer=[verdict("revise")])
    run.model.faults.add("cut", times=2, when=by("resolver"))
    run.model.faults.add("cut", times=None, when=by("reviewer"))
    view = staff_view(run, run.client().ask(QUESTION + " é" * 3900))
    calls = [step["call"] for step in steps(view, "model")]
    assert sum(map(by("reviewer"), run.model.calls)) < ATTEMPTS
    assert view["handoff"]["reason"] == "failure"
    assert sum(Decimal(call["usd"] or call["worst_usd"]) for call in calls) <= run.deployment.settings.budgets.turn_usd
