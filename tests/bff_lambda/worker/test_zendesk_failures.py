"""Handoffs to a Zendesk that refuses, fails, hangs and loses its answers."""

import pytest

from bff_lambda import uploads
from support_crew.store import desk, outbox
from support_crew.tickets import Incoming
from tests.kit.helpdesk import ANN, NOTED, VETO, Stage, creating, in_order, updating
from tests.kit.run import eventually
from tests.kit.store import SAM


@pytest.fixture
def stage():
    with Stage() as stage:
        yield stage.start()


@pytest.mark.slow
def test_later_messages_follow_once_each_and_in_order_through_an_outage(stage):
    theirs = stage.transferred()
    theirs.status = "pending"
    stage.zendesk.faults.add("outage", times=4, when=updating)
    for word in ("first", "second", "third", "fourth"):
        stage.write(word)
        stage.deliver(minutes=40)  # By which time the token has expired.
    stage.zendesk.faults.clear()
    stage.deliver(minutes=20)
    assert in_order(theirs.text, "first", "second", "third", "fourth")
    assert not any(comment["public"] for comment in theirs.comments)
    assert (theirs.status, stage.queue, stage.notices, stage.owed) == ("open", (0, 0), 0, 0)


@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        ("outage", "Http503"),
        ("rate_limit", "Http429"),
        ("forbidden", "Http403"),
        ("maintenance_page", "NotJson"),
        ("lost_answer", "RemoteProtocolError"),
    ],
)
@pytest.mark.slow
def test_a_ticket_waits_in_our_queue_while_zendesk_fails(stage, fault, failure):
    stage.zendesk.faults.add(fault, when=creating)
    stage.write("My tent leaks", VETO)
    stage.deliver()
    assert (stage.queue, stage.notices) == ((1, 1), 0)
    assert [each.failure for each in outbox.of_ticket(stage.table, "ticket-1") if each.failure] == [failure]
    stage.deliver(hours=3)  # Zendesk has forgotten the idempotency key.
    assert (stage.queue, stage.notices) == ((0, 0), 0)

    stage.zendesk.faults.add(fault, when=updating)
    stage.write("And the pole broke")
    stage.deliver()
    assert stage.queue == (1, 1)
    stage.deliver(minutes=1)
    [theirs] = stage.zendesk.tickets.values()
    assert (len(theirs.comments), theirs.text.count("And the pole broke")) == (2, 1)
    assert (stage.queue, stage.owed) == ((0, 0), 0)


def test_a_ticket_that_is_deleted_before_we_hear_of_it_does_not_block_the_next(stage):
    stage.zendesk.faults.add("lost_answer", when=creating)
    stage.account.delete(stage.transferred())
    stage.write("Is anybody there?")
    stage.deliver(minutes=1)
    assert all(said in stage.zendesk.tickets[2].text for said in ("My tent leaks", "Is anybody there?"))
    assert (len(stage.zendesk.tickets), stage.queue, stage.owed) == (2, (0, 0), 0)


def test_a_ticket_that_is_merged_before_we_hear_of_it_has_its_question_asked_again(stage):
    stage.zendesk.faults.add("lost_answer", when=creating)
    stage.write("Hello", NOTED)
    stage.write("The pole broke", VETO)
    stage.deliver()
    merged, ours = stage.zendesk.tickets[1], stage.ticket_id
    stage.account.merge(stage.account.agent, stage.begin_there(), [merged], public=False)
    stage.ticket_id = ours
    stage.deliver(minutes=1)
    theirs = stage.zendesk.tickets[int(stage.ticket.handoff.transfer.id)]
    assert (theirs.status, "UTC\nThe pole broke" in theirs.text) == ("new", True)


@pytest.mark.slow
def test_zendesk_is_told_if_staff_claimed_a_ticket_before_its_transfer_landed(stage):
    stall = stage.zendesk.faults.add("stall", when=creating)
    stage.write("My tent leaks", VETO)
    stage.deliver()
    desk.claim(stage.table, SAM, "ticket-1")
    stage.deliver(minutes=1)
    stall.released.set()
    [theirs] = eventually(lambda: list(stage.zendesk.tickets.values()))
    stage.sync()
    assert "no longer yours" in theirs.comments[-1]["body"]
    assert (len(stage.zendesk.tickets), stage.queue, stage.owed) == (1, (1, 1), 0)


@pytest.mark.parametrize("request_", [creating, updating])
@pytest.mark.slow
def test_a_request_that_hangs_and_lands_after_its_retry_adds_nothing(stage, monkeypatch, request_):
    if request_ is updating:
        stage.transferred()
    stall, answered, answer = stage.zendesk.faults.add("stall", when=request_), [], stage.zendesk._api
    stage.write("Is anybody there?", VETO if request_ is creating else NOTED)
    stage.deliver()
    assert stall.reached.is_set()
    assert stage.queue == (1, 1)
    stage.deliver(minutes=1)
    monkeypatch.setattr(stage.zendesk, "_api", lambda request: answered.append(request) or answer(request))
    stall.released.set()
    eventually(lambda: answered)
    with stage.zendesk.lock:
        [theirs] = stage.zendesk.tickets.values()
    assert sum("Is anybody there?" in comment["body"] for comment in theirs.comments) == 1
    assert stage.queue == (0, 0)


@pytest.mark.slow
def test_zendesk_is_told_if_staff_claimed_a_ticket_whose_transfer_was_unconfirmed(stage):
    stage.zendesk.faults.add("lost_answer", when=creating)
    theirs = stage.transferred()
    desk.claim(stage.table, SAM, "ticket-1")
    stage.deliver(minutes=1)
    desk.reply(stage.table, SAM, "ticket-1", "reply-1", "I have it.")
    stage.deliver()
    assert "Nothing more will be passed on" in theirs.comments[-1]["body"]
    assert (len(theirs.comments), stage.db.ticket().transferred, stage.notices, stage.queue[0]) == (2, False, 0, 1)


@pytest.mark.parametrize("staff_do", ["nothing", "claim", "reply"])
def test_a_message_that_comes_while_zendesk_is_down_is_put_to_one_team(stage, staff_do):
    theirs = stage.transferred()
    theirs.status = "pending"
    stage.zendesk.faults.add("outage", when=updating)
    stage.write("And the pole broke")
    stage.deliver()
    if staff_do == "claim":
        desk.claim(stage.table, SAM, "ticket-1")
    if staff_do == "reply":
        desk.reply(stage.table, SAM, "ticket-1", "reply-1", "I am sending a new one.")
    stage.deliver(minutes=1)
    there = (
        theirs.status == "open",
        "no longer yours" not in theirs.comments[-1]["body"],
        stage.db.ticket().transferred,
    )
    assert (there, stage.queue) == {
        "nothing": ((True,) * 3, (0, 0)),
        "claim": ((False,) * 3, (1, 1)),
        "reply": ((False,) * 3, (1, 0)),
    }[staff_do]


@pytest.mark.slow
def test_zendesk_is_left_alone_for_as_long_as_it_asks(stage):
    stage.zendesk.faults.add("rate_limit")
    stage.write("My tent leaks", VETO)
    stage.deliver()
    stage.deliver(seconds=41)
    assert len(stage.zendesk.requests) == 1
    stage.deliver(seconds=1)
    assert stage.queue == (0, 0)


@pytest.mark.slow
def test_a_requester_whom_zendesk_refuses_stays_with_us(stage):
    stage.zendesk.account.suspended.add(ANN.email)
    stage.write("My tent leaks", VETO)
    stage.deliver()
    assert (stage.zendesk.tickets, stage.queue, stage.notices, stage.owed) == ({}, (1, 1), 0, 0)


@pytest.mark.slow
def test_a_client_that_may_not_upload_loses_only_the_files(stage):
    stage.zendesk.allowed_scopes.remove("ticket_attachments:write")
    uploads.keep(stage.table, stage.files, ANN.id, "ticket-1", [file := uploads.prepare("log.txt", b"x")])
    stage.write(Incoming(text="See the log", attachments=(file.attachment,)), VETO)
    stage.deliver()
    assert ("File: log.txt" in stage.zendesk.tickets[1].text, stage.queue) == (True, (0, 0))
