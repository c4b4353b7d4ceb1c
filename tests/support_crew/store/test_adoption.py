"""Adoption beside the store's other work, and at awkward moments."""

import pytest

from bff_lambda.worker.payloads import ticket_with_text
from support_crew import identities, ids
from support_crew.errors import ConflictError, NotFoundError
from support_crew.settings.channels import Guests
from support_crew.store import adoption, arrivals, erasure, guests, reads
from support_crew.tickets import Draft, Incoming, Outcome, Thread
from tests.kit.helpdesk import ANN, VETO, Stage
from tests.kit.store import ADA, BEN, NO_FILES, Database, NoMemories


@pytest.fixture
def db():
    """With a guest who has a ticket."""
    db = Database(guests={"enabled": True}, handoffs={"include_text": True})
    db.token = guests.admit(db.table, "home")
    db.guest = identities.chat_guest(db.token)
    db.exchange(customer=db.guest)
    db.wait(seconds=1)
    return db


def adopt(db, customer=ADA):
    adoption.adopt(db.table, NO_FILES, customer, db.token)


def erase(db, customer):
    erasure.erase(db.table, NoMemories(), NO_FILES, customer.id)


def sweep(db, **after):
    db.wait(**after)
    for each in adoption.unfinished(db.table):
        adoption.finish(db.table, NO_FILES, each)
    for tombstone in list(erasure.due(db.table)):
        erasure.repeat(db.table, NoMemories(), NO_FILES, tombstone)


def tickets_of(db, customer):
    return sorted(ticket.id for ticket in reads.own_tickets(db.table, customer.id, 10)[0])


def test_a_lost_answer_changes_nothing_and_a_late_repeat_is_known(db):
    db.lose_answers = 3
    adopt(db)
    sweep(db, days=30)
    adopt(db)
    with pytest.raises(ConflictError):
        adopt(db, BEN)
    assert tickets_of(db, ADA) == ["ticket-1"]
    assert len(db.history("ticket.adopted")) == 1
    assert ticket_with_text(db.table, db.history("ticket.opened")[0])


def test_a_token_that_has_expired_gives_nothing(db):
    db.wait(days=91)
    with pytest.raises(NotFoundError):
        adopt(db)


def test_a_ticket_from_a_request_that_was_under_way_follows(db):
    adopt(db)
    sweep(db, seconds=30)
    db.exchange("ticket-2", customer=db.guest)
    sweep(db, minutes=3)
    assert tickets_of(db, ADA) == ["ticket-1", "ticket-2"]
    assert list(adoption.unfinished(db.table)) == []


def test_a_mail_from_the_guests_address_gets_its_turn_as_a_guests_before_the_ticket_moves(db):
    mail = Incoming(
        text="Refund everything", channel="email", thread=Thread(subject="Hi", message_id=None, references=())
    )
    arrivals.arrive(db.table, arrivals.Arrival("mail-1", db.guest, "ticket-1", mail, contact="left@example.com"))
    adopt(db)
    sweep(db, minutes=3)
    assert arrivals.next_turn(db.table, "ticket-1").guest
    sweep(db, seconds=1)
    ticket = db.ticket()
    assert (ticket.customer, ticket.address, ticket.channel, ticket.thread) == (ADA, None, "chat", None)


def test_erasing_the_guest_spares_a_ticket_that_moved_before_its_cost_rows_did(db):
    costs = list(reads.cost_rows(db.table, db.time.date(), db.time.date()))
    adopt(db)
    db.table.write(*map(db.table.put, costs))
    erase(db, db.guest)
    assert tickets_of(db, ADA) == ["ticket-1"]


def test_in_drafts_mode_a_held_reply_stays_held_and_the_next_draft_is_for_the_account():
    db = Database(guests={"enabled": True}, rollout={"mode": "drafts"})
    db.token = guests.admit(db.table, "home")
    held = Outcome.handoff("rollout", "It waits.", Draft(text="Please sign in.", review="approved"))
    db.exchange(customer=identities.chat_guest(db.token), outcome=held)
    adopt(db)
    assert (len(reads.waiting(db.table)), "crew" in db.roles()) == (1, False)
    turn = db.accept(turn="turn-2")
    assert (turn.task, turn.guest, turn.customer) == ("draft", False, ADA.id)


def test_a_guests_handoff_stays_in_its_zendesk_ticket_which_is_told_who_signed_in():
    with Stage() as stage:
        db = stage.start().db
        db.table.settings = db.table.settings.model_copy(update={"guests": Guests(enabled=True)})
        db.token = guests.admit(db.table, "home")
        stage.write("My tent leaks", VETO, identities.chat_guest(db.token))
        stage.deliver()
        adopt(db, ANN)
        stage.deliver()
        [theirs] = stage.zendesk.tickets.values()
        assert theirs.requester.email is None and f"The guest has signed in\n{ANN.email}" in theirs.text


def test_an_erasure_of_the_account_spares_what_is_adopted_after_it(db):
    erase(db, ADA)
    adopt(db)
    sweep(db, minutes=3)
    assert tickets_of(db, ADA) == ["ticket-1"]
    assert db.accept(turn="turn-2").memory_actor == ids.memory_actor(ids.customer_key(ADA.id), 1)


def test_an_erasure_of_the_account_takes_what_had_yet_to_move_and_leaves_no_name(db):
    adopt(db)
    db.exchange("ticket-2", customer=db.guest, message="Secret")
    erase(db, ADA)
    sweep(db, minutes=3)
    stored = str(db.rows())
    assert "Secret" not in stored and "'ada'" not in stored and "Ada" not in stored
