"""Members of staff. Each command rests on a page that they fetched, which may be out of date by then."""

import time

from benchmarks.faults.back_office import address_of
from benchmarks.faults.model import refunds_in
from benchmarks.faults.world import Command, Page, World, together
from support_crew import ids
from support_crew.api.client import Json


class Staff:
    def __init__(self, world: World, name: str) -> None:
        self.world = world
        self.name = name
        self._token = world.run.token("staff", staff=True, sub=name)

    def read(self, ticket: str) -> Json:
        page = self.world.read(self._token, ticket)
        assert page, f"Staff could not read {ticket}."
        return page

    def queue(self) -> list[Json]:
        tickets, after = [], ""
        while page := self.world.request(self._token, f"/api/staff/queue?limit=100{after}"):
            tickets += page["tickets"]
            if not page["cursor"]:
                break
            after = f"&cursor={page['cursor']}"
        self.world.pages += [Page(ticket["id"], True, ticket) for ticket in tickets]
        return tickets

    def act(self, page: Json, act: str, *, seen: bool = True, first: int = 0, **body: object) -> bool:
        """Says whether it was accepted. Whoever lets a ticket go dismisses what the crew cannot answer."""
        self.world.commands.append(command := Command(self.name, act, body, page, seen))
        for dismiss in ("false", "true") if act == "hand-back" else ("true",):  # The first refusal says why.
            path = f"/api/staff/tickets/{page['id']}/{act}?dismiss={dismiss}" + f"&seen={len(page['messages'])}" * seen
            if answer := self.world.request(self._token, path, body, first):
                self.world.pages.append(Page(page["id"], True, answer))
                command.accepted = True
                break
        return command.accepted

    def reply(self, page: Json, first: int = 0) -> None:
        reply = ids.random_id()
        self.act(page, "replies", first=first, id=reply, text=f"A person's own words, {reply}.")

    def decide(self, page: Json, approve: bool, *, edit: bool = False, seen: bool = True, first: int = 0) -> None:
        held = page["handoff"] and page["handoff"]["held"]
        if held and not held["decision"]:
            refunded = "".join(f" refunded-{item}" for item in refunds_in(held["draft"]["text"]))
            words = {"text": f"Edited.{refunded}"} if edit and approve else {}
            self.act(page, "approval", seen=seen, first=first, handoff=page["handoff"]["id"], approve=approve, **words)

    def settle(self, ticket: str) -> Json:
        """Looks in the back office for each action that is uncertain, and returns the ticket as it then is."""
        deadline = time.monotonic() + self.world.patience
        while True:
            page = self.read(ticket)
            report = next((each for each in page["actions"] if each["state"] == "uncertain"), None)
            if report is None or time.monotonic() > deadline:
                return page
            asked = page["customer"]["email"], report["summary"].split()[-1]
            done = any((address_of(each.customer), each.item) == asked for each in self.world.office.paid)
            if not self.act(page, "settlement", seen=False, key=report["key"], attempt=report["attempt"], done=done):
                time.sleep(1)  # It may still be running.

    def work(self, ticket: str, approve: bool, *, edit: bool = False) -> None:
        """Settles what is uncertain, and decides what is held twice, through both BFFs at once."""
        page = self.settle(ticket)
        if page["handoff"] and page["handoff"]["held"]:
            self.world.met["held reply decided twice at once"] += 1
            together(lambda first: self.decide(page, approve, edit=edit, first=first), range(2))
            self.read(ticket)
