"""How staff find tickets."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from pydantic import Field

from bff_lambda.api.routes.inputs import Body, Cursor, PageSize, ServicesDep, Staff, staff_only
from support_crew.api.views import QueuePage, StaffTicketPage, StaffTicketSummary
from support_crew.store import colleagues, playbooks, reads, waiting
from support_crew.store.pages import Wanted
from support_crew.tickets import HandoffReason, User

router = APIRouter(prefix="/staff", tags=["staff"], dependencies=[Depends(staff_only)])


async def _wanted(
    staff: Staff,
    assignee: Literal["me", "none"] | None = None,
    waiting: Annotated[bool, Query(description="Only tickets that wait for staff.")] = False,
    reason: HandoffReason | None = None,
    category: Annotated[str | None, Query(max_length=100)] = None,
    rated: Literal["down"] | None = None,
) -> Wanted:
    return Wanted(
        assignee=staff.id if assignee == "me" else None,
        unclaimed=assignee == "none",
        waiting=waiting,
        reason=reason,
        category=category,
        rated_down=rated == "down",
    )


Filters = Annotated[Wanted, Depends(_wanted)]


@router.get("/queue")
def list_queue(
    services: ServicesDep, staff: Staff, wanted: Filters, limit: PageSize = 25, cursor: Cursor = None
) -> QueuePage:
    """Tickets that are with a person: those that wait for staff first, then the most urgent, then the oldest."""
    (tickets, cursor), everybodys, mine = waiting.queue(services.table, staff.id, limit, cursor, wanted)
    shown = [StaffTicketSummary.for_staff(ticket, staff) for ticket in tickets]
    paused = playbooks.current(services.table).paused
    return QueuePage(tickets=shown, cursor=cursor, waiting=everybodys, waiting_for_me=mine, paused=paused)


@router.get("/tickets")
def list_recent_tickets(
    services: ServicesDep,
    staff: Staff,
    wanted: Filters,
    customer: Annotated[str | None, Query(max_length=400, description="An id or an address, in any case.")] = None,
    limit: PageSize = 25,
    cursor: Cursor = None,
) -> StaffTicketPage:
    """Tickets that are not in the queue, the latest first. With `customer` or `rated`, queued ones too."""
    if customer is None:
        tickets, cursor = reads.recent_tickets(services.table, limit, cursor, wanted)
    else:
        tickets, cursor = reads.customers_tickets(services.table, customer, limit, cursor, wanted)
    return StaffTicketPage(tickets=[StaffTicketSummary.for_staff(ticket, staff) for ticket in tickets], cursor=cursor)


class ReadNews(Body):
    ids: list[Annotated[str, Field(pattern=r"^[ -~]{1,200}$")]] = Field(min_length=1, max_length=colleagues.MAX_NEWS)


@router.post("/colleagues")
def join_colleagues(services: ServicesDep, staff: Staff) -> list[User]:
    """Says that the caller is at the desk, and lists everybody who has said so in the last 30 days."""
    colleagues.note_presence(services.table, staff)
    return colleagues.present(services.table)


@router.get("/news")
def list_news(services: ServicesDep, staff: Staff) -> list[colleagues.News]:
    """The latest notes, assignments, links and merges that others made on the caller's tickets, until they are read."""
    return colleagues.news(services.table, staff)


@router.post("/news/read")
def read_news(services: ServicesDep, staff: Staff, body: ReadNews) -> ReadNews:
    colleagues.mark_read(services.table, staff, body.ids)
    return body


@router.get("/categories")
async def list_categories(services: ServicesDep) -> list[str]:
    return list(services.deployment.settings.categories)
