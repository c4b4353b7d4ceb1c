"""The playbook, which all staff read and leads change."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query
from pydantic import Field, StrictInt

from bff_lambda.api.routes.inputs import Body, Lead, PageSize, ServicesDep, lead_only, staff_only
from bff_lambda.api.services import Services
from support_crew.errors import UnavailableError
from support_crew.playbook import Current, Edit, Playbook, difference
from support_crew.record import Record
from support_crew.settings.rollout import live_percent
from support_crew.settings.schema import Mode
from support_crew.store import playbooks
from support_crew.store.table import Table

router = APIRouter(tags=["playbook"])
staff = APIRouter(prefix="/staff/playbook", dependencies=[Depends(staff_only)])

EMBEDDING_SECONDS = 10
SEARCH_SECONDS = 30
MAX_VERSION = 99_999_999
VersionNumber = Annotated[StrictInt, Field(ge=0, le=MAX_VERSION)]


class Publication(Playbook):
    base: VersionNumber = Field(description="The version that was changed. If it is not the latest, a 409.")


class Restoration(Body):
    version: VersionNumber
    base: VersionNumber | None = Field(default=None, description="If it is given and is not the latest, a 409.")
    keep_notice: bool = Field(default=False, description="Leave the incident notice as it is now.")


class Deployed(Record):
    """What `crew.toml` says of the things that the playbook can override or add to."""

    live_percent: int
    category_modes: dict[str, Mode | None]
    policy: tuple[str, ...]
    pause_message: str


class PlaybookView(Playbook):
    version: int
    deployed: Deployed


class Versions(Record):
    versions: list[playbooks.Version]


class Difference(Record):
    edits: list[Edit]


class ArticleTitle(Record):
    id: str
    title: str


class Articles(Record):
    articles: list[ArticleTitle]


class Notice(Record):
    notice: str | None
    until: datetime | None


@router.get("/notice")
def get_notice(services: ServicesDep) -> Notice:
    """The incident notice, while there is one. It needs no token."""
    current = _current(services.table, int(time.monotonic()))
    notice = current.notice_at(services.table.now())
    return Notice(notice=notice, until=current.notice_until if notice else None)


@lru_cache(maxsize=1)
def _current(table: Table, _second: int) -> Current:
    """Every open chat asks, and each message needs the same row."""
    return playbooks.current(table)


@staff.get("")
def get_playbook(services: ServicesDep) -> PlaybookView:
    return _view(services.table)


@staff.post("")
async def publish_playbook(services: ServicesDep, lead: Lead, body: Publication) -> PlaybookView:
    """Replaces the parts that are given. It holds from the next message."""
    version = await asyncio.to_thread(playbooks.publish, services.table, lead, body.base, body)
    return await _published(services, version, embed=bool(body.answers))


@staff.post("/restore")
async def restore_playbook(services: ServicesDep, lead: Lead, body: Restoration) -> PlaybookView:
    """Publishes an earlier version again. It leaves the pause as it is."""
    version = await asyncio.to_thread(playbooks.restore, services.table, lead, **dict(body))
    return await _published(services, version, embed=bool(body.version))


async def _published(services: Services, version: int, *, embed: bool) -> PlaybookView:
    """Only the agent has the embedding model. If it does not embed the answers now, the next turn does."""
    _current.cache_clear()
    view = await asyncio.to_thread(_view, services.table)
    if embed and view.answers:
        with suppress(Exception):
            await asyncio.wait_for(services.runtime.embed_playbook(version), EMBEDDING_SECONDS)
    return view


@staff.get("/versions")
def list_versions(
    services: ServicesDep, limit: PageSize = 25, before: Annotated[int | None, Query(ge=1, le=MAX_VERSION)] = None
) -> Versions:
    """The latest first."""
    return Versions(versions=list(islice(playbooks.history(services.table, before, limit), limit)))


@staff.get("/versions/{version}")
def get_difference(services: ServicesDep, version: Annotated[int, Path(ge=1, le=MAX_VERSION)]) -> Difference:
    """From the version before."""
    playbooks.require_version(services.table, version)
    return Difference(edits=difference(*(playbooks.read(services.table, each) for each in (version - 1, version))))


@staff.get("/articles", dependencies=[Depends(lead_only)])
async def find_articles(services: ServicesDep, q: Annotated[str, Query(max_length=200, pattern=r"\S")]) -> Articles:
    """Those that the crew finds for these words, and that can be withdrawn."""
    try:
        return Articles.model_validate(await asyncio.wait_for(services.runtime.find_articles(q), SEARCH_SECONDS))
    except Exception as error:
        await asyncio.to_thread(services.telemetry.error, "the help centre could not be searched", error)
        raise UnavailableError("The help centre could not be searched. Try again.") from None


def _view(table: Table) -> PlaybookView:
    (version, playbook), settings = playbooks.latest(table), table.settings
    deployed = Deployed(
        live_percent=live_percent(settings),
        category_modes={name: each.mode for name, each in settings.categories.items()},
        policy=settings.review.policy,
        pause_message=settings.notices.handoff,
    )
    return PlaybookView.model_construct(version=version, deployed=deployed, **dict(playbook))


router.include_router(staff)
