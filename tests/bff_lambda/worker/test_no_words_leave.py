"""Every field that a customer, a model, a tool or staff can fill gets a marker, and every way out is searched."""

import re

import pytest
from botocore.exceptions import ClientError

from local_cloud.model.prompt import tool_use
from local_cloud.run import LocalRun
from support_crew import ids
from support_crew.project import Project
from support_crew.settings.schema import EVENT_TYPES
from support_crew.store import outbox
from support_crew.tickets.steps import Failure
from tests.kit.crew import resolution, script, staff_view, verdict
from tests.kit.observed import OTLP_SINKS, output_of
from tests.kit.receiver import Receiver
from tests.kit.run import eventually

TOOLS = '''
import logging

from botocore.exceptions import ClientError

from support_crew.tools import Context, Plan, Receipt, Refusal, action, tool


def behave(how, words):
    logging.getLogger("shop").error("zq7log")
    if how == "refuse":
        raise Refusal("zq7refusal")
    if how == "raise":
        raise LookupError("zq7exception")
    if how == "class":
        raise type(words, (Exception,), {})("zq7exception")
    if how == "code":
        raise ClientError({"Error": {"Code": words, "Message": "zq7exception"}}, words)


@tool()
def look_up(context: Context, how: str, words: str) -> str:
    """Looks something up."""
    behave(how, words)
    return "zq7found"


def plan(context: Context, how: str, words: str) -> Plan:
    summary = f"Ship to zq7address ({how})"
    return Plan(key=[how, words], summary=summary, needs_approval=how == "wait", confirm=how == "ask")


@action(plan=plan)
def ship(context: Context, how: str, words: str) -> Receipt:
    """Ships something."""
    behave(how, words)
    return Receipt("zq7receipt", result="zq7result")
'''
OF_THE_HELPDESK = {"subject", "message", "address", "receipt", "result", "refusal", "reply", "staff", "edit"}
# The customer's name, why the crew or its checks gave up, and a held action's arguments.
OF_A_HANDOFF = {"name", "verdict", "handoff", "article", "proposal", "argument"}
OF_OTHER_SETTINGS = {
    "contact.left",
    "contact.removed",
    "mail.sent",
    "mail.failed",
    "ticket.adopted",
    "ticket.linked",
    "ticket.transferred",
    "transfer.ended",
    "confirmation.overtaken",
    "reply.withheld",
}
OF_A_SINK = {"subject", "message", "argument", "found", "refusal", "reason", "verdict", "handoff", "reply", "address"}
# The history names who did each thing. These rows are part of the ticket, and are erased with it.
WHO_DID_IT = {rows: {"name", "colleague"} for rows in ("event rows", "delivery rows")}


def markers(found):
    """In any case that a word is written in. The base64 of a signature can spell one in mixed case."""
    return {word[3:] for word in re.findall("[zZ]q7[a-z]{3,}|ZQ7[A-Z]{3,}", str(found))}


def triage(route="crew", category="returns"):
    return [tool_use("Classification", reason="zq7reason", category=category, priority="normal", route=route)]


def play(run):
    customer, staff = run.client("zq7name"), run.client("zq7colleague", staff=True)

    def ask(*answers, ticket=None, reviewer=None, triaged=()):
        approve = verdict("approve", "zq7verdict")
        script(run, triage=[*triaged, triage()], resolver=answers, reviewer=[reviewer or approve])
        return customer.ask("I live in zq7subject. " + "More of it. " * 10 + "zq7message", ticket)["id"]

    def shipping(how):
        return ask([tool_use("ship", how=how, words="zq7argument")], resolution("zq7reply", actions=["p1"]))

    def command(ticket, name, **body):
        assert run.wait_for_worker(120)  # An event carries a draft only until staff have decided it.
        staff.post(f"/api/staff/tickets/{ticket}/{name}", body).raise_for_status()

    calls = [tool_use("look_up", how=how, words="zq7argument") for how in ("work", "refuse", "raise", "class", "code")]
    invented = [tool_use("zq7tool", zq7key="zq7argument"), tool_use("look_up", zq7key=1), {"text": "zq7thought"}]
    ticket = ask([*calls, *invented], resolution("zq7reply"), triaged=[triage(category="zq7category")])
    customer.post(f"/api/tickets/{ticket}/feedback", {"message": 2, "rating": "down"}).raise_for_status()
    assert customer.post(f"/api/tickets/{ticket}/feedback", {"zq7key": "zq7body"}).status_code == 400
    assert customer.get("/api/zq7path?cursor=zq7query").status_code == 404
    customer.post(f"/api/tickets/{ticket}/close", {}).raise_for_status()
    ask(resolution("zq7reply"), ticket=ticket, reviewer=verdict("escalate", "zq7verdict"))
    command(ticket, "replies", id=ids.random_id(), text="zq7staff")
    command(ticket, "notes", id=ids.random_id(), text="zq7note")
    command(ticket, "release")
    command(ticket, "hand-back")
    ask(resolution("zq7reply", articles=["zq7article"], actions=["zq7proposal"]))
    command(ask(resolution("", handoff="zq7handoff")), "close?dismiss=true")
    ask([{"text": "zq7thought"}])
    for how in ("refuse", "raise", "class", "code"):
        shipping(how)
    command(shipping("work"), "spot-check", right=False)
    request = customer.ticket(ticket := shipping("ask"))["awaiting_confirmation"]
    customer.post(f"/api/tickets/{ticket}/confirmation", {"id": request, "confirm": True}).raise_for_status()
    command(ask(resolution("", handoff="zq7handoff")), "merge", into=ticket)
    held = staff_view(run, ticket := shipping("wait"))["handoff"]["id"]
    command(ticket, "approval", handoff=held, approve=True, text="zq7edit")


def toured(example, folder, *settings):
    """By way out, all that took it."""
    (folder / "tools.py").write_text(TOOLS)
    with Receiver() as receiver:
        wiring = [*receiver.sinks, receiver.webhook, 'handoffs.events=["*"]', f"tools.file={folder / 'tools.py'}"]
        project = Project.load(example, [*wiring, "budgets.customer_turns_per_minute=1000", *settings])
        with LocalRun(project, traces_url=receiver.traces_url, environ=receiver.environ, sweep_seconds=0.5) as run:
            play(run)
            eventually(lambda: not outbox.count(run.table), 60)
            assert run.wait_for_worker()
            assert {body["type"] for body in receiver.posted} == set(EVENT_TYPES) - OF_OTHER_SETTINGS
            written = [
                write.get("Put", write).get("Item")
                for call in run.aws.calls
                for write in call.parameters.get("TransactItems", [call.parameters])
            ]

            def rows(key, prefix):
                return [row for row in written if row and row[key]["S"].startswith(prefix)]

            ways_out = {name: [(each.headers, each.body) for each in sent] for name, sent in receiver.requests.items()}
            ways_out |= {f"log of the {process.name}": list(process.output) for process in run.processes}
            ways_out |= {
                "sns": [call.parameters for call in run.aws.calls if call.service == "sns"],
                "lambda": [call.parameters for call in run.aws.calls if call.service == "lambda"],
                "bedrock's request metadata": [call.metadata for call in run.model.calls],
                "cost rows": rows("pk", "COST#"),
                "event rows": rows("sk", "EVENT#"),
                "delivery rows": rows("sk", "DELIVERY#"),
                "keys, which the stream holds": [(row["pk"], row["sk"]) for row in written if row],
            }
            assert any('"_aws"' in line for line in output_of(run)), "the metrics are in the logs"
            assert markers(written) >= OF_THE_HELPDESK | OF_A_SINK, "the tour must plant them"
    return ways_out


@pytest.mark.slow
def test_no_word_leaves_by_default(example, tmp_path):
    ways_out = toured(example, tmp_path, "sinks.langfuse.include_text=false")
    assert ways_out.keys() >= {*OTLP_SINKS, "sentry", "webhook", "log of the worker", "log of the sweeper"}
    assert [name for name, found in ways_out.items() if not found] == []
    assert {name: leaked for name, found in ways_out.items() if (leaked := markers(found))} == WHO_DID_IT


@pytest.mark.slow
def test_words_go_to_whoever_asks_for_them_and_to_nobody_else(example, tmp_path):
    ways_out = toured(example, tmp_path, "handoffs.include_text=true")
    arrived = {name: words for name, found in ways_out.items() if (words := markers(found))}
    assert {name: arrived[name] for name in arrived.keys() - {"webhook", "sns", "langfuse"}} == WHO_DID_IT
    assert arrived["webhook"] == OF_THE_HELPDESK | OF_A_HANDOFF
    assert arrived["sns"] == {"subject", "message", "reply", "address", "refusal"} | OF_A_HANDOFF
    assert arrived["langfuse"] >= OF_A_SINK
    assert "exception" not in arrived["langfuse"]


class DeclaredError(Exception):
    response = {"Error": "zq7words"}  # noqa: RUF012


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (type("zq7words", (KeyError,), {})(), "KeyError"),
        (ClientError({"Error": {"Code": "zq7words"}}, "zq7words"), "ClientError"),
        (DeclaredError("zq7words"), "DeclaredError"),
    ],
)
def test_a_failure_is_named_only_by_what_source_code_or_aws_calls_it(error, expected):
    with pytest.raises(type(error)) as raised:
        raise error
    failure = Failure.of(raised.value)
    assert (failure.type, markers(failure)) == (expected, set())
