"""The real crew, run in this process so that it can be given an earlier time of day."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta

from agent_container.crew import Crew
from agent_container.dependencies import Dependencies
from agent_container.model.agents import Agents
from agent_container.recorder import Recorder
from agent_container.tools.team_tools import load_tools
from agent_container.tools.vault import Vault
from knowledge.search import open_search
from local_cloud.run import LocalRun
from local_cloud.session import LocalSession
from support_crew import ids, record
from support_crew.aws.deployment import INDEX_FOLDER, TOOLS_FILE
from support_crew.aws.memory import Memory
from support_crew.settings.channels import Email
from support_crew.settings.rollout import with_mode
from support_crew.settings.schema import Handoffs, Mode
from support_crew.store import turns
from support_crew.store.files import Files
from support_crew.store.table import Table
from support_crew.tickets import Incoming, Ticket, User


class EarlierCrew:
    """It asks only the stand-in model, and tells nobody outside. The project's tools run only if allowed."""

    def __init__(self, run: LocalRun, *, with_tools: bool) -> None:
        self.ago = timedelta()
        # With email or a server set, the worker would take each mail's turn as well, and find it overdue.
        unheard = {"handoffs": Handoffs(), "sinks": {}, "email": Email(), "servers": {}}
        settings = run.deployment.settings.model_copy(update=unheard)
        self.table = Table(run.session, run.table.name, settings, self._now)
        search = open_search(run.staged / INDEX_FOLDER, settings.articles, run.session)
        to_model = LocalSession(run.model_url, run.deployment.stage.region)
        self._dependencies = Dependencies(
            settings=settings,
            table=self.table,
            files=Files(run.session, run.outputs.bucket),
            memory=Memory(run.session, run.outputs.memory_id),
            search=search,
            agents=Agents(run.deployment, run.staged, to_model, search.titles),
            tools=load_tools(run.staged / TOOLS_FILE) if with_tools else {},
            vault=Vault(run.session, run.deployment, run.table.name),
            guardrail=None,
        )

    def answer(self, customer: User, ticket: str, message: Incoming, mode: Mode, *, person: bool) -> Ticket:
        self.table.settings = settings = with_mode(self.table.settings, mode)
        turn = turns.accept(self.table, customer, ticket, ids.random_id(), message, person=person)
        if started := turns.start(self.table, ticket, turn.id, ids.random_id()):
            recorder = Recorder(self.table, started, lambda _: None)
            recorder.conclude(asyncio.run(Crew(replace(self._dependencies, settings=settings), recorder, None).run()))
        return turns.close(self.table, ticket, turn.id).ticket

    def _now(self) -> datetime:
        return record.now() - self.ago
