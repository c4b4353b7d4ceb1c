"""The resolver's tools for one turn. Each call is a step, and what it finds is added to the evidence."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, Field, JsonValue, ValidationError
from strands.tools.tools import PythonAgentTool
from strands.types.tools import AgentTool, ToolResult, ToolUse

from agent_container import briefs
from agent_container.dependencies import Dependencies
from agent_container.evidence import Evidence
from agent_container.meter import CURRENT
from agent_container.recorder import Recorder
from agent_container.research import customer_language
from agent_container.team_tools import SEARCH_TOOL, TeamTool
from knowledge.search import Passage
from support_crew.evidence import ToolCall
from support_crew.step_details import LIST_TOOLS, SearchDetail, ToolDetail
from support_crew.store import ledger
from support_crew.tools import Context, Refusal

if TYPE_CHECKING:
    from agent_container.mcp_server import McpServer

READ_TOOL = "read_article"
MAX_TOOL_CALLS = 40
FAILED = "The tool failed. Do not guess what it would have said."

Use = Callable[[JsonValue], Awaitable[tuple[ToolDetail | SearchDetail, str]]]
"""From the arguments, the step's detail and what the model is told."""


class SearchArguments(BaseModel):
    query: str = Field(description="What to look for, in the language and the words that a help article would use.")


class ReadArguments(BaseModel):
    id: str = Field(description="The id of a passage.")


class Toolbox:
    def __init__(self, dependencies: Dependencies, recorder: Recorder, evidence: Evidence, context: Context) -> None:
        self._dependencies = dependencies
        self._recorder = recorder
        self._evidence = evidence
        self._context = context
        self._calls = 0
        if context.guest:
            withheld = (tool for tool in dependencies.all_tools.values() if not tool.declared.for_guests)
            evidence.after_sign_in = [tool.purpose for tool in withheld]

    async def ask_servers(self) -> None:
        """Has each MCP server describe its tools, unless it lately did. One that is down shows as a failed step."""

        async def ask(server: "McpServer") -> None:
            with suppress(Exception), self._recorder.step("tool", LIST_TOOLS + server.name):
                await server.describe(self._context)

        await asyncio.gather(
            *(ask(server) for server in self._dependencies.servers if server.is_due and not self._context.guest)
        )

    def tools(self) -> list[AgentTool]:
        """A team that has a `read_article` of its own keeps it."""
        search = "Search the help centre, when the passages you were given do not cover the question."
        read = "Read the whole of an article whose passage is not whole, when the answer may be in what was left out."
        tools = {
            SEARCH_TOOL: self._tool(SEARCH_TOOL, search, SearchArguments, self._search),
            READ_TOOL: self._tool(READ_TOOL, read, ReadArguments, self._read),
        }
        tools |= {tool.declared.name: self._team_tool(tool) for tool in self._offered}
        return [*tools.values()]

    def is_likely_needed(self, *, confident: bool) -> bool:
        """Unless this is plainly a question for the help centre. A number is usually an order's or a booking's.

        It need only be right one time in four: a cached brief costs 25% more once, and then 90% less.
        """
        evidence = self._evidence
        about_the_account = bool(evidence.earlier_calls) or any(map(str.isdecimal, evidence.turn.message))
        return bool(self._offered) and (about_the_account or not confident)

    @property
    def _offered(self) -> list[TeamTool]:
        tools = self._dependencies.all_tools.values()
        return [tool for tool in tools if tool.declared.for_guests or not self._context.guest]

    async def _search(self, arguments: JsonValue) -> tuple[SearchDetail, str]:
        query, language = SearchArguments.model_validate(arguments).query, customer_language(self._recorder.turn)
        found = await asyncio.to_thread(self._dependencies.search.search, query, language=language)
        return self._found(arguments, found.passages)

    async def _read(self, arguments: JsonValue) -> tuple[SearchDetail, str]:
        name, language = ReadArguments.model_validate(arguments).id, customer_language(self._recorder.turn)
        article = await asyncio.to_thread(self._dependencies.search.read, name, language)
        if article is None:
            raise Refusal("No article has that id.")
        return self._found(arguments, [article])

    def _found(self, arguments: JsonValue, passages: Sequence[Passage]) -> tuple[SearchDetail, str]:
        """Text that the resolver has already read is not paid for again."""
        had = self._evidence.citable
        shown = [
            each.but(text="(as before)") if each.id in had and each.text in had[each.id].text else each
            for each in passages
        ]
        self._evidence.add(passages)
        return SearchDetail(arguments=arguments, passages=tuple(passages)), briefs.tagged(passages=briefs.quoted(shown))

    def _team_tool(self, tool: TeamTool) -> AgentTool:
        async def use(arguments: JsonValue) -> tuple[ToolDetail, str]:
            if tool.declared.plan:
                return await self._propose(tool, arguments)
            result = await tool.call(self._context, json.dumps(arguments))
            return ToolDetail(arguments=arguments, result=result), result

        return self._tool(tool.declared.name, tool.description, tool.arguments, use)

    async def _propose(self, tool: TeamTool, arguments: JsonValue) -> tuple[ToolDetail, str]:
        proposal = await tool.propose(self._context, json.dumps(arguments))
        entry = await asyncio.to_thread(ledger.known, self._dependencies.table, self._context.customer, proposal)
        answer, proposed = {"summary": proposal.summary}, None
        if entry and entry.state == "done":
            answer["already_done"] = entry.result or "Done earlier."
        else:
            answer["proposal"], proposed = f"p{len(self._evidence.proposals) + 1}", proposal.summary
            self._evidence.proposals[answer["proposal"]] = proposal
        result = json.dumps(answer, ensure_ascii=False)
        return ToolDetail(arguments=arguments, result=result, proposed=proposed), result

    def _tool(self, name: str, description: str, arguments: type[BaseModel], use: Use) -> AgentTool:
        async def invoke(tool_use: ToolUse, **_: Any) -> ToolResult:
            worked, text = await self._call(name, arguments, use, tool_use["input"])
            return ToolResult(
                toolUseId=tool_use["toolUseId"],
                status="success" if worked else "error",
                content=[{"text": text or "(nothing)"}],
            )

        schema = {"json": arguments.model_json_schema()}
        return PythonAgentTool(name, {"name": name, "description": description, "inputSchema": schema}, invoke)

    async def _call(self, name: str, expected: type[BaseModel], use: Use, arguments: JsonValue) -> tuple[bool, str]:
        """The model is told why a tool refused, but never an exception's text, which it might pass on."""
        self._calls += 1
        if self._calls > MAX_TOOL_CALLS:
            return False, "No more tool calls are allowed. Answer with what you have, or hand off."
        detail: ToolDetail | SearchDetail = ToolDetail(arguments=arguments)
        worked, text = False, FAILED
        try:
            with self._recorder.step("tool", name, CURRENT.get()[1]) as opened:
                opened.detail = detail
                try:
                    _require_valid(expected, arguments)
                    async with asyncio.timeout(self._dependencies.settings.timeouts.tool_seconds):
                        worked, (detail, text) = True, await use(arguments)
                except Refusal as refusal:
                    detail, text = ToolDetail(arguments=arguments, refused=str(refusal)), f"Refused: {refusal}"
                opened.detail = detail
        except Exception:
            worked, text = False, FAILED
        if isinstance(detail, ToolDetail):
            self._evidence.calls.append(ToolCall.of(name, detail, self._dependencies.table.now()))
        return worked, text


def _require_valid(expected: type[BaseModel], arguments: JsonValue) -> None:
    try:
        expected.model_validate_json(json.dumps(arguments))
    except ValidationError as error:
        causes = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors())
        raise Refusal(f"Invalid arguments. {'; '.join(causes)}") from None
