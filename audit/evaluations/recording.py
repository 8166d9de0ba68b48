"""One run of an agent in a case's record: what came before it, and what its tools answered."""

from collections import deque

from msgspec.structs import replace

from kirto.engine import Models
from kirto.engine.agent.definitions import Connection, ToolSpec
from kirto.engine.agent.entries import (
    AgentStarted,
    Tool,
    ToolAnswered,
    ToolRequested,
    ToolsDiscovered,
    TurnRequested,
)
from kirto.engine.call_history import fingerprint
from kirto.engine.entries import Entry, JobCreated
from kirto.engine.reviews.entries import AnswerProposed
from kirto.record import Steps

# A tool's address, and its arguments.
Question = tuple[str, bytes]


class Recording:
    """Of the run that gave the answer on `node`. It gives nothing of that answer, or of what followed."""

    def __init__(self, steps: Steps, node: int) -> None:
        timed = [(input.at, entry) for input, entries in steps for entry in entries]
        own = [(index, entry) for index, (_, entry) in enumerate(timed) if getattr(entry, "node", 0) == node]
        end = next(index for index, entry in own if isinstance(entry, AnswerProposed))
        start = max(index for index, entry in own if isinstance(entry, AgentStarted) and index < end)
        self.node, self.began = node, timed[start][0]
        self._entries = [entry for _, entry in timed[:end]]
        self.before = self._entries[:start]
        run = [entry for index, entry in own if start < index < end]

        requests = {(each.turn, each.call): each for each in run if isinstance(each, ToolRequested)}
        self._results: dict[Question, deque[ToolAnswered]] = {}
        for answer in (each for each in run if isinstance(each, ToolAnswered)):
            if request := requests.get((answer.turn, answer.call)):
                self._results.setdefault(_question(request), deque()).append(answer)

        turns = [each for each in run if isinstance(each, TurnRequested)]
        self.tools_changed = len({turn.offered for turn in turns}) > 1
        # Where each turn begins, by the calls that had been made until then.
        self._turns: dict[frozenset[Question], int] = {}
        made: set[Question] = set()
        for index, entry in (each for each in own if start < each[0] < end):
            if isinstance(entry, ToolRequested):
                made.add(_question(entry))
            elif isinstance(entry, TurnRequested):
                self._turns.setdefault(frozenset(made), index)
        self._made: set[Question] = set()
        self._offered = {tool.address: tool for turn in turns for tool in turn.tools}
        self._listed = {each.connection: each for each in run if isinstance(each, ToolsDiscovered)}
        self._asked_for = [e.inputs for e in run if isinstance(e, JobCreated) and e.type == "agent:tools"]

    def result_of(self, request: ToolRequested) -> ToolAnswered | None:
        """A call that was repeated has its results in their order, and after that the last one again."""
        results = self._results.get(_question(request))
        if not results:
            return None
        self._made.add(_question(request))
        found = results.popleft() if len(results) > 1 else results[0]
        return replace(found, turn=request.turn, call=request.call, name=request.name)

    def after_same_calls(self) -> list[Entry] | None:
        """The record up to the turn by which the live agent had made just the calls that were looked up."""
        index = self._turns.get(frozenset(self._made))
        return None if index is None else self._entries[:index]

    def listing(self, job: JobCreated) -> ToolsDiscovered | None:
        """What an MCP server said of the tools that the job asks about."""
        connection = job.inputs["connection"]
        if job.inputs in self._asked_for:
            return self._listed.get(connection)
        tools: list[Tool] = []
        for name in job.inputs["tools"]:
            if (tool := self._offered.get(f"mcp:{connection}:{name}")) is None:
                return None
            tools.append(Tool(name, tool.address, tool.description, tool.schema))
        return ToolsDiscovered(job.node, job.element, connection, tuple(tools))


def _question(request: ToolRequested) -> Question:
    return request.address, fingerprint(request.arguments)


def receiver_of(address: str, models: Models) -> object:
    """Where a tool's call goes. A recorded result says nothing of what another receiver would answer."""
    _, key, name = (*address.split(":", 2), "")[:3]
    if not name or key not in models.keys("connection"):
        return None
    connection: Connection = models.model("connection", key)
    spec = connection.spec(name) or ToolSpec(name=name)
    fixed = replace(spec, description="", input_schema=None, output_schema=None)
    return connection.type, connection.endpoint, connection.headers, fixed
