"""Brings the helpdesk's comments into our ticket. Each is stored in one transaction with the count of those read."""

from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from pathlib import PurePosixPath

from bff_lambda import uploads
from bff_lambda.helpdesks import Comment, Helpdesk, RemoteFile, RemoteTicket, notes
from support_crew import identities, ids
from support_crew.errors import NotYetError
from support_crew.rules import helpdesk as rules
from support_crew.rules import messages
from support_crew.rules import transfers as transfer_rules
from support_crew.rules.change import Change
from support_crew.store import arrivals, helpdesk_feed, rows, transfers, turns
from support_crew.store.commit import commit
from support_crew.store.files import Files
from support_crew.store.table import StaleError, Table, Write
from support_crew.text.masking import mask_cards
from support_crew.tickets import (
    MAX_MESSAGE_CHARS,
    MAX_MESSAGES,
    Cause,
    HelpdeskCopy,
    Incoming,
    Thread,
    Ticket,
    Transfer,
    User,
    attachments,
)
from support_crew.tickets.events import Event

AT_ONCE = 5
"""Of a requester's comments in a row, which then get one answer."""
MAX_PICTURES = 3
"""Of those comments together, so that fetching them fits in a delivery's lease."""
LEFT_THERE = "It is in the helpdesk."
TOO_LONG = f"The message is longer than the {MAX_MESSAGE_CHARS:,} characters that the crew reads."


class Intake:
    def __init__(self, table: Table, files: Files, name: str, helpdesk: Helpdesk) -> None:
        self._table = table
        self._files = files
        self._name = name
        self._helpdesk = helpdesk

    def transfer(self, remote_id: str) -> Transfer:
        return Transfer(helpdesk=self._name, id=remote_id, url=self._helpdesk.link(remote_id))

    def begin(self, ticket_id: str, remote_id: str) -> None:
        """Opens our ticket, if theirs is a customer's question that nobody has dealt with, the crew included."""
        table = self._table
        if table.get_rows([rows.ticket_key(ticket_id)]) or not (theirs := self._helpdesk.ticket(remote_id)):
            return
        asked = list(takewhile(lambda each: each.by == "requester", theirs.comments[:AT_ONCE]))
        if not (asked and theirs.for_the_crew) or any(each.by == "us" for each in theirs.comments):
            return
        known_as = [self._customer(theirs, trusted=each) for each in (True, False)]
        if helpdesk_feed.was_erased(table, known_as, since=theirs.opened_at):
            return
        customer, (said, pictures) = self._customer(theirs), self._read(asked, theirs.subject)
        change, _ = turns.change_for_message(table, customer, ticket_id, said[0], table.now(), [])
        if change.before is None:
            requester = {"requester": theirs.requester.email, "requester_id": theirs.requester.id}
            copy = HelpdeskCopy(key=ids.random_id(), id=remote_id, began_there=True, comments=len(asked), **requester)
            transfer_rules.keep(change, copy)
            change.update(contact=theirs.requester.email if customer.guest else None)
            also: list[Write] = []
            self._arrive(change, also, said, pictures)
            try:
                commit(table, transfers.from_helpdesk(change), *also)
            except StaleError:
                raise NotYetError from None

    def catch_up(self, ticket: Ticket, theirs: RemoteTicket | None) -> Ticket:
        """Nothing is read from a ticket that has been given to another requester."""
        copy = ticket.helpdesk_copy
        assert copy is not None
        same = theirs is not None and theirs.requester.id == copy.requester_id
        if copy.began_there and not copy.taken:
            room = ticket.messages < MAX_MESSAGES - 2 * AT_ONCE
            if not (
                theirs and same and room and theirs.for_the_crew and self._customer(theirs).id == ticket.customer.id
            ):
                ticket = transfers.edit(self._table, ticket, None, self.stand_aside)
        while theirs and same and (copy := ticket.helpdesk_copy) and copy.comments < len(theirs.comments):
            ticket = self._take_next(ticket, copy, theirs)
        return ticket

    def stand_aside(self, change: Change, _: list[Write]) -> None:
        """A ticket that the crew has answered, and that is merely solved or moved, was never a handoff."""
        transfer_rules.keep(change, copy := rules.copy_of(change).but(taken=True))
        if change.ticket.questions or change.ticket.handoff:
            rules.leave_to_agents(change, self.transfer(copy.id or ""))

    def _take_next(self, ticket: Ticket, copy: HelpdeskCopy, theirs: RemoteTicket) -> Ticket:
        heard = ("agent", "requester") if ticket.messages < MAX_MESSAGES - AT_ONCE else ("agent",)
        unread = theirs.comments[copy.comments :]
        place = copy.comments + len(list(takewhile(lambda each: each.by not in heard, unread)))
        asked = list(takewhile(lambda each: each.by == "requester", theirs.comments[place : place + AT_ONCE]))
        taken = asked or theirs.comments[place : place + 1]
        by, rule = None, None
        mark = notes.marked(copy.key, theirs.comments[:place]) if taken else 0
        given = next(iter(transfers.events_after(self._table, ticket, mark - 1)), None) if mark else None
        if asked:
            said, pictures = self._read(asked, fetch=copy.began_there and not copy.taken)
            said = [each.but(seen=given.message if given else 0) for each in said]
            by, rule = ticket.customer, partial(self._requester_wrote, said, pictures)
        elif taken:
            by = User(id=f"{self._name}:{taken[0].author.id}", name=taken[0].author.name, staff=True)
            rule = partial(self._agent_replied, taken[0], given)

        def edit(change: Change, also: list[Write]) -> None:
            transfer_rules.keep(change, copy.but(comments=place + len(taken)))
            if rule:
                rule(change, also)

        return transfers.edit(self._table, ticket, by, edit)

    def _agent_replied(self, comment: Comment, given: Event | None, change: Change, _: list[Write]) -> None:
        text = mask_cards("\n\n".join([comment.text, *(notes.as_link(each) for each in comment.files)]))
        rules.agent_replied(change, self.transfer(rules.copy_of(change).id or ""), text, comment.at, given)

    def _requester_wrote(
        self, said: list[Incoming], pictures: list[uploads.Prepared], change: Change, also: list[Write]
    ) -> None:
        copy = rules.copy_of(change)
        if not copy.began_there:
            for each in said:
                rules.requester_wrote(change, each)
            return
        self._arrive(change, also, said, pictures)
        # We asked for the yes or no in public, so it is ours to act on, whoever has been assigned since.
        unread = (each for each in change.ticket.questions if each.unread)
        answers_us = all(each.confirms is not None and not each.cause for each in unread)
        if copy.taken and not answers_us:
            rules.leave_to_agents(change, self.transfer(copy.id or ""))
        elif change.ticket.transferred:
            transfer_rules.hand_over(change, self.transfer(copy.id or ""), lambda each: bool(each.unread))

    def _arrive(
        self, change: Change, also: list[Write], said: list[Incoming], pictures: list[uploads.Prepared]
    ) -> None:
        ticket = change.ticket
        looping = arrivals.count_mail(self._table, change, ticket.customer.id, also)
        for each in said:
            detail = looping or TOO_LONG * (len(each.text) > MAX_MESSAGE_CHARS)
            messages.arrive(change, each, Cause(reason="mail", detail=detail, quiet=True) if detail else None)
        uploads.keep(self._table, self._files, ticket.customer.id, ticket.id, pictures)

    def _read(
        self, comments: Sequence[Comment], subject: str = "", *, fetch: bool = True
    ) -> tuple[list[Incoming], list[uploads.Prepared]]:
        """Only pictures are fetched, which is all that the crew reads. A signature's logos come last."""
        files = sorted((file for each in comments for file in each.files), key=lambda file: (file.inline, -file.size))
        wanted = [file for file in files if fetch and _is_a_picture(file)][:MAX_PICTURES]
        kept = {file: uploads.prepare(file.name, data) for file in wanted if (data := self._helpdesk.download(file))}

        def named(file: RemoteFile) -> attachments.Attachment:
            left = uploads.describe(file.name, file.url.encode()).but(size=file.size, refused=LEFT_THERE)
            return (kept[file].attachment if file in kept else left).but(inline=file.inline)

        said = [
            Incoming(
                text=each.text.strip() or "(no text)",
                channel="helpdesk",
                attachments=tuple(map(named, each.files[: attachments.MAX_IN_MAIL])),
                thread=Thread(subject=subject, message_id=None, references=())
                if subject and each is comments[0]
                else None,
            )
            for each in comments
        ]
        return list(map(turns.masked, said)), list(kept.values())

    def _customer(self, theirs: RemoteTicket, *, trusted: bool | None = None) -> User:
        """As the sender of a mail from that address would be."""
        settings, requester = self._table.settings.handoffs.helpdesk_settings, theirs.requester
        if requester.email is None:
            return identities.server_guest(f"{self._name}:", requester.id).but(name=requester.name or requester.id)
        chosen = bool(settings and settings.answer and settings.answer.trust_requesters)
        return identities.mail_sender(requester.email, verified=chosen if trusted is None else trusted)


def _is_a_picture(file: RemoteFile) -> bool:
    ending = PurePosixPath(file.name).suffix.lower().removeprefix(".")
    return ending in attachments.IMAGE_TYPES and not attachments.refusal(file.name, file.size)
