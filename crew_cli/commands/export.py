"""`support-crew export`: all that is held on a person, for their request to see it."""

from __future__ import annotations

import tempfile
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zipfile import ZIP_DEFLATED, ZipFile

import typer
from pydantic_core import to_json

from crew_cli.customers import CustomerArgument, checked, identities_of, reference
from crew_cli.operating import operator, table_of
from crew_cli.stage import LocalOption, ProjectOption, ReadyFileOption, StageOption, find_stage
from support_crew.errors import InvalidError, NotFoundError
from support_crew.text.terminal import counted, printable

if TYPE_CHECKING:
    from support_crew.store.disclosure import Part
    from support_crew.store.files import Files

THEIRS, TO_REVIEW = "for-the-customer.zip", "review-first.zip"


def export(
    customer: CustomerArgument,
    to: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A new folder. Default: export-REFERENCE, here.")
    ] = None,
    project: ProjectOption = None,
    stage: StageOption = None,
    local: LocalOption = False,
    ready_file: ReadyFileOption = None,
) -> None:
    """Save all that is held on a customer: tickets, files and remembered facts."""
    from support_crew.aws.memory import Memory
    from support_crew.store import audit, disclosure
    from support_crew.store.files import Files

    customer = checked(customer)
    folder = to or Path(f"export-{reference(customer)}")
    if folder.exists():
        raise InvalidError(f"{folder} already exists. Name a new folder with --to.")
    running = find_stage(project, stage, local, ready_file)
    accounts, others = identities_of(running, customer)
    memory, files = Memory(running.session, running.outputs.memory_id), Files(running.session, running.outputs.bucket)
    with table_of(running) as table:
        found = disclosure.gather(table, memory, files, customer, accounts, others)
        theirs, to_review = found.theirs, found.to_review
        if not any((*theirs.records.values(), *to_review.records.values(), theirs.files)):
            raise NotFoundError(f"{running.deployment.prefix} holds nothing under {customer}. Ids are case-sensitive.")
        tickets = len(theirs.records["tickets"])
        entry = audit.entry(
            table, "customer.exported", operator(running), customer=reference(customer), tickets=tickets
        )
        try:
            # Only its owner can read this, and an export that is cut short leaves nothing that looks whole.
            with tempfile.TemporaryDirectory(dir=folder.parent) as partial:
                own = _save(theirs, files, Path(partial, THEIRS))
                there = own | _save(to_review, files, Path(partial, TO_REVIEW))
                table.insist(entry)
                Path(partial).rename(folder)
        except OSError as error:
            raise InvalidError(f"Cannot write {folder}: {error.strerror}.") from None
    facts, unproven = len(theirs.records["remembered_facts"]), len(to_review.records["unproven_tickets"])
    lines = [
        f"{folder / THEIRS}: {counted(tickets, 'ticket')} as the customer saw them, "
        f"{counted(sum(own.values()), 'file')} and {counted(facts, 'remembered fact')}.",
        f"{folder / TO_REVIEW}: staff's notes, unsent drafts, tools' results and quoted mail, with "
        f"{counted(unproven, 'ticket')} and {counted(len(to_review.records['set_aside_mail']), 'set-aside mail')} "
        "from somebody who only gave this address. Read it before you pass any of it on: it may be about other people.",
        *(f"Not included, as it is no longer in the bucket: {path}" for path in there if not there[path]),
        f"The audit log names this customer {reference(customer)}.",
    ]
    print(printable("\n".join(lines)))


def _save(part: Part, files: Files, path: Path) -> dict[str, bool]:
    """Whether each file was still there. An upload is left out once it has been saved with its message."""
    from support_crew.store.disclosure import UNSENT

    there, digests = dict[str, bool](), set[bytes]()
    with ZipFile(path, "w", ZIP_DEFLATED) as saved:
        saved.writestr("data.json", to_json(dict(part.records), indent=2))
        for name, key in sorted(part.files.items(), key=lambda file: file[0].startswith(UNSENT)):
            if (data := files.read(key)) is None:
                there[name] = False
            elif (digest := sha256(data).digest()) not in digests or not name.startswith(UNSENT):
                saved.writestr(name, data)
                digests.add(digest)
                there[name] = True
    return there
