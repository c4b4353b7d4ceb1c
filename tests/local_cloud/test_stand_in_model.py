import pytest

from local_cloud.model.language import language_of
from local_cloud.model.prompt import Prompt
from local_cloud.model.tool_choice import TeamTool
from support_crew.text.words import words_for
from tests.kit.crew import resolution, script, staff_view, steps


def cited(ticket):
    return [citation["title"] for citation in ticket["messages"][-1]["citations"]]


@pytest.mark.parametrize(
    ("message", "words"),
    [
        ("Hello!", "What can I help you with?"),
        ("it doesn't work", "which product"),
        ("What is the capital of Peru?", "can't help with that"),
        ("Where is my order FH-1003?", "Status: shipped"),
        ("Please refund the socks", "Refund $18.00 for the Merino Socks on order FH-1001"),
        ("Refund the tent on FH-1003", "still on its way"),
    ],
)
def test_a_message_that_needs_no_article_gets_a_reviewed_reply_without_one(run, message, words):
    ticket = run.client().ask(message)
    assert words in ticket["messages"][-1]["text"]
    assert cited(ticket) == []
    assert run.model.calls[-1].answer[0]["toolUse"]["input"]["decision"] == "approve"


def test_a_follow_up_is_answered_on_the_same_subject_without_repeating_the_reply(run):
    customer = run.client()
    first = customer.ask("How do I return an item I bought?")
    assert cited(first) == ["Return an item"]
    assert "business days" in customer.ask("how long does that take?", first["id"])["messages"][-1]["text"]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("Someone stole my card, I am calling my lawyer", "policy"),
        ("How long does shipping take? Also, somebody has hacked my account.", "policy"),
        ("Let me talk to a human", "asked_for_person"),
        ("Can I use the stove in my tent?", "veto"),
    ],
)
def test_what_the_crew_should_not_answer_goes_to_a_person(run, message, reason):
    assert staff_view(run, run.client().ask(message))["handoff"]["reason"] == reason


@pytest.mark.parametrize("message", ["How do refunds work for FH-1001?", "Don't refund the socks on FH-1001"])
def test_asking_about_an_action_or_ruling_it_out_does_not_run_it(run, message):
    view = staff_view(run, run.client().ask(message))
    assert (view["status"], view["actions"]) == ("open", [])


@pytest.mark.parametrize("claim", ["You have 900 days.", "We will also send you a voucher."])
def test_the_reviewer_sends_back_what_the_evidence_does_not_say(run, claim):
    script(run, resolver=[resolution(f"Return shipping is free. {claim}", articles=["return-an-item"])])
    view = staff_view(run, run.client().ask("How do I return an item?"))
    verdict = next(step["detail"] for step in steps(view, "agent") if step["name"] == "reviewer")
    assert (verdict["decision"], view["handoff"]["reason"]) == ("revise", "veto")
    assert claim in verdict["reason"]


def test_the_stand_in_works_from_the_request_alone(run):
    run.client().ask("Please refund the socks")
    for call in reversed(run.model.calls):
        [again] = run.model.stand_in(Prompt(call.prompt.request))
        assert again["toolUse"]["input"] == call.answer[0]["toolUse"]["input"]


@pytest.mark.parametrize(
    ("message", "language"),
    [
        ("Where is my order FH-1003?", "en"),
        ("Ich möchte mit einem Menschen sprechen", "de"),
        ("No me ha llegado a casa", "es"),
        ("Je veux parler à une personne", "fr"),
        ("ok", ""),
        ("FH-1003 ada@example.com", ""),
    ],
)
def test_triage_names_the_language_when_it_can_tell(message, language):
    assert language_of(message) == language


def test_a_customer_whom_it_cannot_understand_is_told_in_their_language_that_a_person_will_answer(run):
    ticket = run.client().ask("Ich möchte mit einem Menschen sprechen")
    assert staff_view(run, ticket)["handoff"]
    assert ticket["messages"][-1]["text"] in words_for(run.deployment.settings, "de").notices.model_dump().values()


def test_arguments_are_filled_by_their_schemas():
    properties = {
        "booking_id": {"type": "string"},
        "nights": {"type": "integer"},
        "room": {"$ref": "#/$defs/Room"},
        "email": {"type": "string"},
        "postcode": {"type": "string", "pattern": "^[0-9]{5}$"},
    }
    schema = {"properties": properties, "required": list(properties), "$defs": {"Room": {"enum": ["single", "suite"]}}}
    tool = TeamTool.of({"name": "extend_stay", "inputSchema": {"json": schema}})
    found = tool.arguments("Add 2 nights in a suite to B-77, and tell ann@example.com.")
    assert found == {"booking_id": "B-77", "nights": 2, "room": "suite", "email": "ann@example.com"}


def test_the_examples_procedure_makes_its_offer_then_asks_and_then_acts(run):
    ada = run.client()
    ticket = ada.ask("Please end my Trail Club membership")
    assert ("STAY10" in ticket["messages"][-1]["text"], cited(ticket)) == (True, [])
    ticket = ada.ask("No thanks, end it", ticket["id"])
    assert (bool(ticket["awaiting_confirmation"]), staff_view(run, ticket)["actions"]) == (True, [])
    [receipt] = ada.ask("Yes", ticket["id"])["messages"][-1]["receipts"]
    assert receipt["text"].startswith("End your Trail Club membership")


@pytest.mark.parametrize(
    ("other", "refunds", "status"),
    [("cancel FH-1003", 1, "with_human"), ("refund the beanie from FH-1002", 2, "open")],
)
def test_of_two_requests_it_does_what_it_can(run, other, refunds, status):
    ticket = run.client().ask(f"Refund the socks from FH-1001, and {other}")
    assert (len(ticket["messages"][1]["receipts"]), ticket["status"]) == (refunds, status)
