"""`support-crew erase`: remove a customer's words, and keep the cost totals without their identity."""

import json
import sys
from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer

from crew_cli.customers import CustomerArgument, checked, identities_of, reference
from crew_cli.operating import JsonOption, operator, table_of
from crew_cli.stage import (
    LocalOption,
    ProjectOption,
    ReadyFileOption,
    StageOption,
    find_stage,
)
from support_crew.errors import NotFoundError
from support_crew.text.terminal import counted, printable
from support_crew.tickets import Ticket

if TYPE_CHECKING:
    from support_crew.store.table import Table

LABELS = {
    "tickets": ("ticket", "deleted"),
    "messages": ("message", "deleted"),
    "turns": ("turn", "deleted, with drafts and steps"),
    "files": ("file", "deleted, counting the copies of images"),
    "action_results": ("action result", "blanked"),
    "memory_events": ("Memory event", "deleted"),
    "memory_records": ("Memory record", "deleted"),
    "cost_rows_anonymised": ("cost row", "kept without the customer's id"),
}


def erase(
    customer: CustomerArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first. Only a terminal is ever asked.")] = False,
    as_json: JsonOption = False,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Delete a customer's tickets, drafts and memories for good. It can be repeated."""
    from support_crew.aws.memory import Memory
    from support_crew.store import audit, erasure
    from support_crew.store.files import Files

    customer, running = checked(customer), find_stage(project, stage, local, ready_file)
    if not (identities := [*chain(*identities_of(running, customer))]):
        raise NotFoundError(
            f"No user of the pool and no ticket has the address {customer}, so nothing was erased. It may have "
            "been erased already. If not, give the customer's id, which `users remove` prints and "
            "`trace TICKET --json` shows."
        )
    with table_of(running) as table:
        loose_ends = [
            f"Ticket {ticket.id}: {line}"
            for identity in identities
            for ticket in erasure.tickets_of(table, identity)
            for line in _loose_ends(table, ticket, identities)
        ]
    for line in loose_ends:
        typer.echo(printable(line), err=True)
    if not yes and sys.stdin.isatty():
        question = f"Erase {customer} ({', '.join(identities)}) from {running.deployment.prefix} for good?"
        typer.confirm(question, abort=True, err=True)
    with table_of(running) as table:
        memory = Memory(running.session, running.outputs.memory_id)
        files = Files(running.session, running.outputs.bucket)
        # First, as the sweeper finishes an erasure that is cut short.
        table.insist(audit.entry(table, "customer.erased", operator(running), customer=reference(customer)))
        erased = [erasure.erase(table, memory, files, identity) for identity in identities]
    counts = {name: sum(getattr(each, name) for each in erased) for name in erasure.Erased.model_fields}
    if as_json:
        print(json.dumps({"customer_ids": identities, **counts, "loose_ends": loose_ends}))
    elif any(counts.values()):
        print(f"Erased {' and '.join(identities)} from {running.deployment.prefix}:")
        for name, (noun, fate) in LABELS.items():
            print(f"  {counted(counts[name], noun)} {fate}")
    else:
        print(f"{running.deployment.prefix} holds nothing under {' or '.join(identities)}. Ids are case-sensitive.")
    typer.echo(
        "For a day, the sweeper also deletes what Memory extracts late. This leaves the customer's sign-in "
        "(`support-crew users remove`) and any text that was sent to a sink or a helpdesk. "
        f"The audit log names this customer {reference(customer)}.",
        err=True,
    )


def _loose_ends(table: "Table", ticket: Ticket, erased: list[str]) -> Iterator[str]:
    """What nobody could find once the ticket is gone."""
    from support_crew.store import reads

    turn = reads.running_turn(table, ticket)
    for report in (*ticket.uncertain_actions, *(turn.actions if turn else ())):
        if report.state == "uncertain":
            yield f"uncertain, and cannot be settled once erased: {report.summary} (idempotency key {report.key})"
    for proposal in ticket.undecided_actions:
        yield f"waiting for staff, and will not run once erased: {proposal.summary}"
    for other in reads.tickets(table, (link.id for link in ticket.related)).values():
        if other.customer.id not in erased:
            yield f"the related ticket {other.id} is somebody else's, so it stays, and may still quote this customer"
    if copy := ticket.helpdesk_copy:
        where = f"ticket {copy.id}" if copy.id else "a ticket that it has not confirmed"
        earlier = f'. Its external id, like any earlier copy\'s, starts with "{ticket.id}:"' * (not copy.began_there)
        yield f"Zendesk keeps its copy, in {where}{earlier}"
