"""What an agent's loop records, and the state that those entries build.

A *run* is one start of the loop on a node. A *turn* is one model call and the tool calls it asks for.
The job of a turn holds no messages: `TurnRequested` has the new ones, and `Run.conversation` has them all.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct, structs

from kirto.engine.entries import Entry
from kirto.engine.state import State
from kirto.engine.values import Value
from kirto.engine.values.files import File

# "context_full" is a reply that was cut off because the model's context window was full.
Finish = Literal["answer", "tool_calls", "cut_off", "context_full", "refusal"]


class Tool(Struct, frozen=True, omit_defaults=True):
    """`name` is what the model sees; `address` is TYPE:CONNECTION:TOOL; `item` is a case-mode plan item."""

    name: str
    address: str
    description: str = ""
    schema: Value = None
    item: str | None = None


class Message(Struct, frozen=True, omit_defaults=True):
    role: Literal["user", "tool"]
    text: str
    call_id: str = ""
    error: bool = False
    files: tuple[File, ...] = ()


class Proposal(Struct, frozen=True):
    """A tool call as the model wrote it: `arguments` is text, and need not be JSON."""

    id: str
    name: str
    arguments: str


class TurnRequested(Entry, frozen=True):
    """`offered` names this turn's tools; `tools` defines those that are new or have changed."""

    node: int
    element: str
    turn: int
    messages: tuple[Message, ...]
    offered: tuple[str, ...] = ()
    tools: tuple[Tool, ...] = ()

    def apply(self, state: State) -> None:
        run = state.nodes[self.node].write(Run)
        if self.tools or self.offered != run.offered:
            run.prefix_changed = self.turn
        run.turn, run.offered = self.turn, self.offered
        run.tools.update({tool.name: tool for tool in self.tools})
        run.conversation += self.messages
        run.files += (file for message in self.messages for file in message.files)
        run.reply, run.requests, run.answers = None, {}, {}


class TurnCompleted(Entry, frozen=True):
    """`raw` is the provider's reply, byte for byte but for a scrubbed secret, which `notes` then reports."""

    node: int
    element: str
    turn: int
    model: str
    finish: Finish
    text: str
    calls: tuple[Proposal, ...]
    input_tokens: int
    output_tokens: int
    raw: str
    attributes: dict[str, Value]
    offered: tuple[str, ...] = ()
    notes: dict[str, Value] = {}

    def apply(self, state: State) -> None:
        run = state.nodes[self.node].write(Run)
        run.reply = self
        run.input_tokens += self.input_tokens
        run.output_tokens += self.output_tokens
        # Half a reply may hold half a tool call, and providers refuse an empty one.
        if self.finish not in ("cut_off", "context_full") and (self.calls or self.text.strip()):
            run.conversation.append(self)


class ToolRequested(Entry, frozen=True):
    """The call with this index in the turn's reply is allowed and its arguments fit."""

    node: int
    element: str
    turn: int
    call: int
    name: str
    address: str
    arguments: dict[str, Value]

    def apply(self, state: State) -> None:
        state.nodes[self.node].write(Run).requests[self.call] = self


class ToolReviewed(Entry, frozen=True):
    """A person's answer to a confirmation, given before the call."""

    node: int
    element: str
    turn: int
    call: int
    name: str
    approved: bool
    by: str
    reason: str = ""

    def apply(self, state: State) -> None:
        run = state.nodes[self.node].write(Run)
        if not self.approved:
            run.rejected.append((run.requests[self.call], self.reason))


class ToolAnswered(Entry, frozen=True):
    """What the model is told of a call. `ran` is false for one that was never dispatched."""

    node: int
    element: str
    turn: int
    call: int
    name: str
    text: str
    error: str | None = None
    ran: bool = False
    notes: dict[str, Value] = {}
    files: tuple[File, ...] = ()

    def apply(self, state: State) -> None:
        state.nodes[self.node].write(Run).answers[self.call] = self


class TurnReviewed(Entry, frozen=True):
    """A person's answer to an approval, given after the turn's tools ran."""

    node: int
    element: str
    turn: int
    approved: bool
    by: str
    reason: str = ""


class ReplyRefused(Entry, frozen=True):
    """The reply was cut off, empty, or did not fit the output schema, so it is not the answer."""

    node: int
    element: str
    turn: int
    reason: str

    def apply(self, state: State) -> None:
        state.nodes[self.node].write(Run).refused += 1


class ModelSwitched(Entry, frozen=True):
    """From this turn on, `model` is asked: the agent's own if `fallback` is 0. `code` is the failure."""

    node: int
    element: str
    turn: int
    previous: str
    model: str
    fallback: int
    code: str = ""
    message: str = ""

    def apply(self, state: State) -> None:
        run = state.nodes[self.node].write(Run)
        run.fallback, run.model_changed = self.fallback, self.turn


class ResultsShortened(Entry, frozen=True):
    """From this turn on, the model sees only the first `keep` characters of these results, and then `note`.

    `positions` count the messages and replies of the conversation from zero; `tools` says whose they are.
    """

    node: int
    element: str
    turn: int
    positions: tuple[int, ...]
    tools: tuple[str, ...]
    keep: int
    note: str

    def apply(self, state: State) -> None:
        run = state.nodes[self.node].write(Run)
        run.prefix_changed = self.turn
        for position in self.positions:
            result = run.conversation[position]
            text = result.text[: self.keep] + self.note
            run.conversation[position] = structs.replace(result, text=text, files=())


class AgentStarted(Entry, frozen=True):
    node: int
    element: str
    agent: str
    instruction: str
    prompt: str
    deadline: datetime | None = None
    files: tuple[File, ...] = ()

    def apply(self, state: State) -> None:
        node = state.nodes[self.node]
        node.facets[Run] = Run(self, node.read(Run).number + 1)


class ToolsDiscovered(Entry, frozen=True):
    """The definitions of an MCP connection that pins none. With an `error`, the server did not tell."""

    node: int
    element: str
    connection: str
    tools: tuple[Tool, ...] = ()
    error: str | None = None

    def apply(self, state: State) -> None:
        state.nodes[self.node].write(Run).discovered[self.connection] = self


class AgentEnded(Entry, frozen=True):
    """With no `code`, the agent answered."""

    node: int
    element: str
    turns: int
    input_tokens: int
    output_tokens: int
    code: str | None = None
    message: str = ""

    def apply(self, state: State) -> None:
        node = state.nodes[self.node]
        node.facets[Run] = Run(number=node.read(Run).number)
        if self.code is None:
            state.calls.unfinished.pop(self.node, None)


class Run(Struct):
    start: AgentStarted | None = None
    number: int = 0
    turn: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    refused: int = 0
    conversation: list[Message | TurnCompleted] = []
    files: list[File] = []
    discovered: dict[str, ToolsDiscovered] = {}
    tools: dict[str, Tool] = {}
    offered: tuple[str, ...] = ()
    # The last turn whose tools or earlier messages differed from those of the turn before.
    prefix_changed: int = 0
    # The index in `Agent.models` of the model that is asked, and the first turn that it was asked for.
    fallback: int = 0
    model_changed: int = 0
    rejected: list[tuple[ToolRequested, str]] = []
    # Of the current turn, by the call's index.
    reply: TurnCompleted | None = None
    requests: dict[int, ToolRequested] = {}
    answers: dict[int, ToolAnswered] = {}

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens
