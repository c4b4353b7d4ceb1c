"""People's commands: each reads what its rule in `support_crew.rules` needs, and stores what that works out.

`seen` is the number of the last message that the member of staff was shown. Without it, they have seen all.
"""

from collections.abc import Callable
from functools import partial

from support_crew.errors import ConflictError
from support_crew.rules import commands, customers, drafting, merges, results
from support_crew.rules import desk as rules
from support_crew.rules.change import Change
from support_crew.rules.spot_checks import mark
from support_crew.store import budgets, colleagues, decisions, ledger, reads, reporting, rows
from support_crew.store.commit import apply, change_to
from support_crew.store.files import Files
from support_crew.store.table import Table, Write
from support_crew.text.masking import mask_cards
from support_crew.tickets import Decision, DraftRequest, Message, Note, Rating, Turn, User


def ask_for_person(table: Table, customer: User, ticket_id: str) -> Change:
    def edit(change: Change, also: list[Write]) -> None:
        customers.ask_for_person(change)
        if not change.empty:
            found = table.get_rows([budgets.message_count_key(customer.id, change.now)])
            also.append(budgets.count_message(table, found, customer.id, change.now))

    return _edit(table, customer, ticket_id, edit)


def close_ticket(table: Table, user: User, ticket_id: str, seen: int | None = None, *, dismiss: bool = False) -> Change:
    def edit(change: Change, _: list[Write]) -> None:
        rules.close(change, user, _unseen(table, change, seen), dismiss=dismiss)

    if user.staff:
        return _edit(table, user, ticket_id, edit)
    return _customers_edit(table, user, ticket_id, customers.close)


def rate(table: Table, customer: User, ticket_id: str, number: int, rating: Rating | None) -> Change:
    def edit(change: Change) -> None:
        message = table.get(Message, rows.message_key(ticket_id, number)) if number <= change.ticket.messages else None
        customers.rate(change, message, rating)

    return _customers_edit(table, customer, ticket_id, edit)


def leave_contact(table: Table, guest: User, ticket_id: str, address: str | None) -> Change:
    return _customers_edit(table, guest, ticket_id, partial(customers.leave_contact, address=address))


def choose_address(table: Table, staff: User, ticket_id: str, address: str) -> Change:
    return _edit(table, staff, ticket_id, lambda change, _: rules.choose_address(change, staff, address))


def claim(table: Table, staff: User, ticket_id: str, *, takeover: bool = True) -> Change:
    return _edit(table, staff, ticket_id, lambda change, _: rules.claim(change, staff, takeover=takeover))


def assign(table: Table, staff: User, ticket_id: str, colleague_id: str, *, takeover: bool = True) -> Change:
    colleague = staff if colleague_id == staff.id else colleagues.named(table, colleague_id)
    return _edit(table, staff, ticket_id, lambda change, _: rules.assign(change, staff, colleague, takeover=takeover))


def merge(table: Table, files: Files, staff: User, ticket_id: str, into: str, seen: int | None = None) -> Change:
    def edit(change: Change, also: list[Write]) -> None:
        source, target = change.ticket, Change(reads.ticket(table, staff, into), table.settings, change.now, by=staff)
        said = reads.asked(table, source, source.questions)
        merges.merge(change, target, staff, said, _unseen(table, change, seen))
        if moved := [file for message in said for file in message.attachments]:
            files.copy_attachments(source, target.ticket, moved)

    return _edit(table, staff, ticket_id, edit)


def spot_check(table: Table, staff: User, ticket_id: str, *, right: bool, sampled: bool, seen: int | None) -> Change:
    def edit(change: Change, also: list[Write]) -> None:
        mark(change, right=right, sampled=sampled, seen=seen)
        also.append(reporting.marking(table, change.ticket, right=right))

    return _edit(table, staff, ticket_id, edit)


def release(table: Table, staff: User, ticket_id: str, assignee: str | None = None) -> Change:
    return _edit(table, staff, ticket_id, lambda change, _: rules.release(change, assignee))


def reply(
    table: Table,
    staff: User,
    ticket_id: str,
    reply_id: str,
    text: str,
    seen: int | None = None,
    answers: int | None = None,
) -> Change:
    used_id, text = rows.reply_id_key(ticket_id, reply_id), mask_cards(text)

    def edit(change: Change, also: list[Write]) -> None:
        if sent := table.get_row(used_id):
            first = table.get(Message, rows.message_key(ticket_id, int(sent["number"])))
            if first is None or first.text != text:
                raise ConflictError("This reply id was already used for different text. Choose a new id.")
            return
        number = rules.reply(change, staff, text, reply_id, _unseen(table, change, seen), answers).number
        also.append(table.put_new(rows.bare_row(used_id) | {"number": number}))

    return _edit(table, staff, ticket_id, edit)


def ask_for_draft(table: Table, ticket_id: str, request_id: str, request: DraftRequest) -> Change:
    """The same id again gives the stored turn."""
    turn_id, request = f"draft.{request_id}", request.but(hint=mask_cards(request.hint))

    def edit(change: Change, also: list[Write]) -> None:
        if first := table.get(Turn, rows.turn_key(ticket_id, turn_id)):
            if first.request != request:
                raise ConflictError("This id was already used for another draft. Choose a new id.")
            change.turn = first
            return
        said = reads.asked(table, change.ticket, change.ticket.questions) or reads.last_asked(table, change.ticket)
        drafting.ask(change, turn_id, request, said, partial(budgets.read_and_reserve, table, change, also))

    return _edit(table, request.by, ticket_id, edit)


def add_note(table: Table, staff: User, ticket_id: str, note_id: str, text: str) -> Change:
    text = mask_cards(text)

    def edit(change: Change, also: list[Write]) -> None:
        if (first := table.get(Note, rows.note_key(ticket_id, note_id))) is None:
            also.append(table.put_new(rules.add_note(change, staff, note_id, text)))
        elif first.text != text:
            raise ConflictError("This note id was already used for different text. Choose a new id.")

    return _edit(table, staff, ticket_id, edit)


def hand_back(table: Table, staff: User, ticket_id: str, seen: int | None = None, *, dismiss: bool = False) -> Change:
    def edit(change: Change, also: list[Write]) -> None:
        ticket = change.ticket
        said = reads.asked(table, ticket, ticket.questions if ticket.handoff else ())
        reserve = partial(budgets.read_and_reserve, table, change, also)
        rules.hand_back(change, staff, said, reserve, _unseen(table, change, seen), dismiss=dismiss)

    return _edit(table, staff, ticket_id, edit)


def decide(
    table: Table,
    staff: User,
    ticket_id: str,
    handoff_id: str,
    approve: bool,
    *,
    text: str | None = None,
    without_citations: tuple[str, ...] = (),
    withdraw: bool = False,
    seen: int | None = None,
    production: bool = False,
) -> Change:
    """The first decision stands. An approval without `seen` has seen only what the draft was written for."""
    text = text and mask_cards(text)
    decision: Decision = "approved" if approve else "withdrawn" if withdraw else "declined"

    def edit(change: Change, also: list[Write]) -> None:
        ticket = change.ticket
        if not (held := ticket.held) or change.handoff.id != handoff_id:
            rules.require_same_decision(reads.history(table, ticket), staff, handoff_id, decision)
            if text or without_citations:
                sent = reads.messages(table, ticket.id, 1, ticket.messages)
                rules.require_same_words(ticket, sent, text, without_citations)
            return
        also += decisions.make(table, ticket, staff, decision)
        if not approve:
            rules.turn_down(change, staff, decision, _unseen(table, change, seen))
            return
        if production and ticket.waiting_actions:
            commands.require_a_colleagues(ticket, staff)
        since = _unseen(table, change, max(held.questions)) if seen is None else ()
        if any(each.role == "customer" or each.related for each in since):
            raise ConflictError("The customer has written since this was held. Read that, and approve with ?seen=N.")
        rules.approve(change, staff, text, _unseen(table, change, seen), without_citations)

    return _edit(table, staff, ticket_id, edit)


def settle(
    table: Table,
    staff: User,
    ticket_id: str,
    key: str,
    attempt: str,
    *,
    done: bool,
    by_hand: bool = False,
    production: bool = False,
) -> Change:
    def edit(change: Change, also: list[Write]) -> None:
        if production:
            commands.require_a_colleagues(change.ticket, staff)
        entry = ledger.look_up(table, change.ticket.customer.id, key)
        if (settled := results.settle(change, staff, attempt, entry, done=done, by_hand=by_hand)) and entry:
            also += ledger.change_entry(table, entry, settled)

    return _edit(table, staff, ticket_id, edit)


def _customers_edit(table: Table, customer: User, ticket_id: str, rule: Callable[[Change], None]) -> Change:
    def edit(change: Change, also: list[Write]) -> None:
        rule(change)
        if not change.empty:
            also.append(budgets.count_edit(table, customer.id, change.now))

    return _edit(table, customer, ticket_id, edit)


def _edit(table: Table, user: User, ticket_id: str, edit: Callable[[Change, list[Write]], None]) -> Change:
    def decide(also: list[Write]) -> Change:
        change = change_to(table, ledger.catch_up(table, reads.ticket(table, user, ticket_id)), user)
        edit(change, also)
        return change

    return apply(table, decide)


def _unseen(table: Table, change: Change, seen: int | None) -> rules.Unseen:
    return [] if seen is None else reads.messages(table, change.ticket.id, seen + 1, change.ticket.messages)
