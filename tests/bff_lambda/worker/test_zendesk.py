"""Handoffs that go to Zendesk: which do, what it is told, and whose the ticket then is."""

import pytest

from bff_lambda import uploads
from support_crew import identities
from support_crew.api.views import StaffTicketView, TicketSummary
from support_crew.errors import NotFoundError, NotYetError
from support_crew.settings.rollout import with_mode
from support_crew.store import desk, erasure, outbox, reads, retention
from support_crew.tickets import Incoming, Outcome, User
from support_crew.tickets.attachments import Attachment
from tests.kit.delivering import CONSOLE
from tests.kit.helpdesk import ANN, APPROVAL, DRAFT, REFUND, VETO, Stage, creating, in_order, updating
from tests.kit.store import ADA, ANSWER, NO_FILES, SAM, NoMemories


@pytest.fixture
def stage():
    with Stage() as stage:
        yield stage.start()


def test_a_handoff_opens_a_ticket_there_and_leaves_our_queue(stage):
    stage.write(Incoming(text="Can I return it?", attachments=(Attachment(id="a", name="tent.png", size=9),)), ANSWER)
    stage.deliver()
    assert stage.zendesk.requests == []
    stage.write("My tent leaks", VETO)
    assert stage.queue == (1, 1)
    stage.deliver()

    [theirs] = stage.zendesk.tickets.values()
    assert (theirs.requester.email, theirs.subject, theirs.priority) == (ANN.email, "Can I return it?", "normal")
    assert [(each["public"], each["author_id"]) for each in theirs.comments] == [
        (False, stage.zendesk.account.admin.id)
    ]
    said = (
        "tent.png",
        "Post it back.",
        "Return an item",
        "My tent leaks",
        "failed review",
        "Have a free tent.",
    )
    assert in_order(theirs.text, f"{CONSOLE}/#/tickets/ticket-1", *said, "It promises too much.")

    ticket = stage.db.ticket()
    view = StaffTicketView.read(stage.table, ticket, None).model_dump(mode="json")
    where = {"helpdesk": "zendesk", "id": "1", "url": f"{stage.url}/agent/tickets/1"}
    assert view["handoff"]["transfer"] == where
    assert [event["transfer"] for event in view["history"] if event["type"] == "ticket.transferred"] == [where]
    assert TicketSummary.of(ticket).transferred
    assert (stage.queue, stage.notices, stage.owed) == ((0, 0), 0, 0)
    assert reads.customers_tickets(stage.table, "ANN@example.com", 10)[0] == [ticket]


@pytest.mark.slow
def test_everything_is_transferred_but_what_staff_have_taken_up_or_no_reply_could_reach(stage):
    db, guest = stage.db, User(id="guest:1", name="Guest", guest=True)
    db.exchange("no-address", customer=ADA, outcome=VETO)
    db.exchange("of-a-guest", customer=guest, outcome=VETO)
    desk.leave_contact(stage.table, guest, "of-a-guest", ANN.email)
    db.exchange("drafts-mode", customer=ANN, outcome=DRAFT)
    db.exchange("of-a-robot", customer=ANN, outcome=Outcome.handoff("mail", "Too many mails."))
    stage.mail("of-a-form", guest, addresses=("a@example.com", "b@example.com"))
    for ticket, outcome in (("taken-over", ANSWER), ("claimed", VETO), ("answered", VETO)):
        db.exchange(ticket, customer=ANN, outcome=outcome)
        desk.claim(stage.table, SAM, ticket)
    desk.reply(stage.table, SAM, "answered", "reply-1", "Looking.")
    desk.release(stage.table, SAM, "answered")
    stage.deliver()
    there = {each.external_id.partition(":")[0]: each for each in stage.zendesk.tickets.values()}
    assert (there.keys(), stage.queue[0]) == ({"no-address", "of-a-guest", "drafts-mode", "of-a-robot"}, 4)
    guests = there["of-a-guest"]
    assert (guests.requester.name, guests.requester.email) == ("Guest (unverified)", None)
    assert "support_crew_unverified" in guests.tags and f"Nothing shows that {ANN.email} is theirs" in guests.text

    desk.choose_address(stage.table, SAM, "of-a-form", "b@example.com")
    desk.release(stage.table, SAM, "claimed")
    stage.deliver()
    assert (len(stage.zendesk.tickets), stage.queue[0]) == (6, 2)


@pytest.mark.parametrize("verified", [True, False])
@pytest.mark.slow
def test_a_mail_goes_with_its_files_and_its_writer_gets_one_notice(stage, verified):
    writer = identities.mail_sender("ann@example.com", verified=verified)
    receipt = uploads.prepare("receipt.pdf", b"%PDF-")
    uploads.keep(stage.table, stage.files, writer.id, "ticket-1", [receipt])
    stage.mail("ticket-1", writer, attachments=(receipt.attachment,), copied=("boss@example.com",))
    stage.deliver()
    [theirs] = stage.zendesk.tickets.values()
    assert [stage.zendesk.account.files[each].data for each in theirs.comments[0]["attachments"]] == [b"%PDF-"]
    assert ([each.email for each in theirs.copied], "Copied: boss@" in theirs.text) == (
        ["boss@example.com"] * verified,
        True,
    )
    notices = stage.table.settings.notices
    assert stage.texts("notice") == [notices.transferred if verified else notices.handoff]


@pytest.mark.parametrize("approve", [True, False])
@pytest.mark.slow
def test_an_action_keeps_the_ticket_in_our_queue_and_its_fate_is_passed_on(stage, approve):
    theirs, db = stage.transferred(APPROVAL), stage.db
    assert "Approve or decline in the console: Refund $80" in theirs.text
    assert f"answer anything else here:\n{CONSOLE}/#/tickets/ticket-1" in theirs.text
    assert stage.queue == (1, 1)
    change = desk.decide(stage.table, SAM, "ticket-1", db.ticket().handoff.id, approve)
    if approve:
        turn, _ = db.act(db.start(change.turn), REFUND, receipt="Reference R-7")
        db.close(db.finish(turn, Outcome(kind="reply", draft=APPROVAL.draft)))
    stage.deliver()
    told = (
        ("Sam approved", "Action done", "Done: Reference R-7", "back to the assistant")
        if approve
        else ("Sam declined",)
    )
    assert in_order(theirs.comments[-1]["body"], *told)
    assert stage.queue == (0, 0)


@pytest.mark.slow
def test_an_uncertain_action_keeps_the_ticket_in_our_queue_until_it_is_settled(stage):
    db = stage.db
    turn, entry = db.act(db.start(db.accept(customer=ANN)), REFUND, "started")
    db.close(db.finish(turn, Outcome.handoff("action", "Uncertain.")))
    stage.deliver(days=100)
    assert stage.owed == 0 and stage.queue == (1, 1)  # Even a delivery that was given up on drops nothing.
    desk.claim(stage.table, SAM, "ticket-1")
    desk.release(stage.table, SAM, "ticket-1")
    stage.deliver()
    assert (db.ticket().transferred, stage.queue) == (True, (1, 1))
    desk.settle(stage.table, SAM, "ticket-1", REFUND.key, entry.attempt, done=False)
    stage.deliver()
    assert "Action failed" in stage.zendesk.tickets[1].comments[-1]["body"]
    assert stage.queue == (0, 0)


def test_after_an_outage_a_hand_back_has_the_crew_answer_what_went_to_zendesk_which_is_told_not_to(stage):
    theirs = stage.transferred(Outcome.handoff("failure", "The model was down."))
    assert desk.hand_back(stage.table, SAM, "ticket-1").opened_turn.message == "My tent leaks"
    stage.deliver()
    assert "no longer yours" in theirs.comments[-1]["body"]


def test_sending_an_edited_draft_takes_the_ticket_back_from_zendesk(stage):
    theirs = stage.transferred()
    desk.decide(stage.table, SAM, "ticket-1", stage.db.ticket().handoff.id, True, text="I will send a patch.")
    stage.deliver()
    assert ("no longer yours" in theirs.comments[-1]["body"], stage.db.ticket().assignee) == (True, SAM)


def test_thanks_for_an_answer_from_the_console_is_not_transferred(stage):
    stage.write("My tent leaks", VETO)
    desk.reply(stage.table, SAM, "ticket-1", "reply-1", "I will send a patch.")
    desk.release(stage.table, SAM, "ticket-1")
    stage.write("Thanks")
    stage.deliver()
    assert (stage.zendesk.tickets, stage.queue) == ({}, (1, 1))


def test_a_claim_and_its_release_do_not_tell_the_customer_of_the_transfer_again(stage):
    theirs = stage.transferred()
    for command in (desk.claim, desk.release):
        command(stage.table, SAM, "ticket-1")
        stage.deliver()
    assert ("so it is yours" in theirs.comments[-1]["body"], stage.queue, stage.notices) == (True, (0, 0), 0)


def test_a_ticket_that_staff_close_here_is_still_zendesks_to_answer(stage):
    theirs = stage.transferred()
    desk.close_ticket(stage.table, SAM, "ticket-1")
    stage.deliver()
    assert "still yours" in theirs.comments[-1]["body"]


@pytest.mark.parametrize("drafts_are_sent", ["before the transfer", "after it"])
def test_a_fraud_report_among_drafts_reaches_zendesk(stage, drafts_are_sent):
    stage.table.settings = with_mode(stage.table.settings, "drafts")
    stage.write("How do I pay?", Outcome.handoff("rollout", "Drafts.", ANSWER.draft))
    stage.write("Someone stole my card", Outcome.handoff("policy", "Fraud."))
    if drafts_are_sent == "after it":
        stage.deliver()
    desk.decide(stage.table, SAM, "ticket-1", stage.db.ticket().handoff.id, True, seen=9)
    stage.deliver()
    [theirs] = stage.zendesk.tickets.values()
    assert "Someone stole my card" in theirs.text and "Nothing more" not in theirs.text
    assert (stage.db.ticket().transferred, stage.queue) == (True, (0, 0))


@pytest.mark.parametrize(
    ("state", "told"), [("started", "May have happened, so do not do it again"), ("failed", "Failed")]
)
def test_zendesk_is_not_told_that_a_refund_is_not_done_when_it_may_be(stage, state, told):
    turn, _ = stage.db.act(stage.db.start(stage.db.accept(customer=ANN)), REFUND, state)
    stage.db.close(stage.db.finish(turn, Outcome.handoff("action", "Trouble.", APPROVAL.draft)))
    stage.deliver()
    assert (told in stage.zendesk.tickets[1].text, "Not done" in stage.zendesk.tickets[1].text) == (True, False)


@pytest.mark.parametrize("let_go", [desk.hand_back, desk.close_ticket])
@pytest.mark.slow
def test_a_second_handoff_goes_to_the_same_ticket_with_what_was_said_between(stage, let_go):
    theirs = stage.transferred()
    stage.zendesk.faults.add("lost_answer", when=updating)
    let_go(stage.table, SAM, "ticket-1", dismiss=True)
    stage.deliver()
    stage.write("Where is the shop?", ANSWER)
    stage.deliver(minutes=1)
    assert (theirs.text.count("Nothing more will be passed on"), "Where is the shop?" in theirs.text) == (1, False)

    theirs.status = "solved"
    stage.write("It leaks again", VETO)
    stage.deliver()
    assert in_order(theirs.comments[-1]["body"], "UTC\nWhere is the shop?", "Post it back.", "Have a free tent.")
    assert (len(stage.zendesk.tickets), theirs.status, stage.notices, stage.queue) == (1, "open", 0, (0, 0))


@pytest.mark.parametrize("fate", ["closed", "deleted", "of another address"])
@pytest.mark.slow
def test_a_message_opens_one_new_ticket_if_the_old_one_cannot_take_it(stage, fate):
    first, customer = stage.transferred(), ANN
    if fate == "closed":
        first.status = "closed"
    elif fate == "deleted":
        stage.zendesk.account.delete(first)
    else:
        customer = ANN.but(email="new@example.com")
    stage.zendesk.faults.add("lost_answer", when=creating)
    stage.write("Still wet", customer=customer)
    stage.deliver()
    stage.deliver(hours=3)
    second = stage.zendesk.tickets[2]
    assert (max(stage.zendesk.tickets), len(first.comments), second.text.count("Still wet")) == (2, 1, 1)
    assert (second.follows, "Have a free tent." in second.text) == ((1, False) if fate == "closed" else (None, True))
    assert (second.requester.email, stage.db.ticket().handoff.transfer.id) == (customer.email, "2")
    assert (stage.queue, stage.notices) == ((0, 0), 0)


@pytest.mark.slow
def test_a_customer_whose_address_is_no_longer_verified_is_not_mailed_there(stage):
    stage.transferred()
    stage.write("Hello?", customer=ANN.but(email=None))
    stage.deliver()
    assert (stage.zendesk.tickets[2].requester.email, stage.queue) == (None, (0, 0))


@pytest.mark.slow
def test_words_stay_words_and_a_long_conversation_arrives_whole(stage):
    typed = '<a href="https://x.example">a</a> & {{ticket.comments}} {{{x}}} {% raw %}'
    stage.write(typed, ANSWER)
    long = [f"{number}" + "<ü" * 3_990 for number in range(4)]
    for text in long:
        stage.write(text, ANSWER)
    stage.write("Help", VETO)
    with pytest.raises(NotYetError):
        stage.deliver()
    assert stage.queue == (1, 1)
    while stage.owed:
        stage.sweep()
    [theirs] = stage.zendesk.tickets.values()
    assert "filled in" not in theirs.subject + theirs.text
    assert '<a href="https://x' not in theirs.comments[0]["html_body"]
    assert typed.replace(" ", "") in theirs.text.replace(" ", "")
    assert in_order(theirs.text, *long, "Help")
    assert stage.queue == (0, 0)


@pytest.mark.slow
def test_a_transferred_ticket_expires_like_any_outside_the_queue(stage):
    stage.transferred()
    stage.db.wait(days=91)
    with pytest.raises(NotFoundError):
        stage.db.ticket()
    [key] = retention.expired(stage.table)
    retention.delete_expired(stage.table, NoMemories(), NO_FILES, key)
    assert [row for row in stage.db.rows() if row["pk"]["S"] == key.pk] == []


def test_nothing_of_an_erased_customer_is_sent(stage):
    stage.write("My tent leaks", VETO)
    [delivery, *_] = (each for each in outbox.of_ticket(stage.table, "ticket-1") if each.event.type == "turn.closed")
    erasure.erase(stage.table, NoMemories(), NO_FILES, ANN.id)
    stage.dispatcher.subscribers["zendesk"](delivery.event)
    assert stage.zendesk.requests == []
