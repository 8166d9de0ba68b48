"""All that a provider needs to ask for one turn."""

import json
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field

from kirto.engine.agent.entries import Message, Proposal, Tool, TurnCompleted
from kirto.engine.values import dumps
from kirto.engine.values.files import File

# About as many characters as a request has around each message, tool and call.
FRAME = 40
# What providers count for a picture or a page of a PDF, in characters: about 1,500 tokens.
PAGE = 6000


@dataclass(frozen=True)
class Media:
    """A PDF or a picture that the provider reads itself."""

    type: str
    data: bytes
    pages: int = 1

    @property
    def is_picture(self) -> bool:
        return self.type.startswith("image/")

    @property
    def base64(self) -> str:
        return b64encode(self.data).decode()

    @property
    def url(self) -> str:
        return f"data:{self.type};base64,{self.base64}"


Part = str | Media


@dataclass(frozen=True, kw_only=True)
class Turn:
    number: int
    instruction: str
    conversation: tuple[Message | TurnCompleted, ...]
    tools: tuple[Tool, ...]
    # Replies of turns before these were written after another prefix, and by another model.
    prefix_changed: int
    model_changed: int
    tokens_left: int | None
    has_fallback: bool
    # The answer before was not accepted, and this is the model's last chance to give one.
    is_last_try: bool
    semantics: int
    # In the order of their ids.
    files: tuple[File, ...] = ()
    # Filled in by the attempt.
    documents: Mapping[File, list[Part]] = field(default_factory=dict)

    def parts(self, message: Message) -> list[Part]:
        """Documents stand before a prompt and after a tool's result. Neighbouring texts are joined."""
        shown = [part for file in message.files for part in self.documents.get(file, ())]
        parts: list[Part] = []
        ordered = [*shown, message.text] if message.role == "user" else [message.text, *shown]
        for part in ordered:
            if isinstance(part, str) and parts and isinstance(parts[-1], str):
                parts[-1] += f"\n{part}"
            else:
                parts.append(part)
        return parts

    @property
    def estimated_tokens(self) -> int:
        """Of the request, at four characters to a token."""
        tools = (len(tool.name) + len(tool.description) + len(dumps(tool.schema)) for tool in self.tools)
        defined = len(self.instruction) + sum(tools) + FRAME * len(self.tools)
        return (defined + sum(map(self._characters, self.conversation))) // 4 + 1

    @property
    def expected_tokens(self) -> int:
        """The provider's count for the turn before, where that still holds, with an estimate of the rest."""
        added = 0
        for said in reversed(self.conversation):
            added += self._characters(said)
            if isinstance(said, TurnCompleted) and said.turn >= self.prefix_changed:
                return said.input_tokens + added // 4
        return self.estimated_tokens

    def _characters(self, said: Message | TurnCompleted) -> int:
        if isinstance(said, Message):
            return FRAME + sum(
                len(each) if isinstance(each, str) else PAGE * each.pages for each in self.parts(said)
            )
        return (
            FRAME + len(said.text) + sum(FRAME + len(call.name) + len(call.arguments) for call in said.calls)
        )


def echoed_arguments(call: Proposal) -> str:
    """Many servers refuse a conversation that holds arguments which are no JSON object."""
    try:
        return call.arguments if isinstance(json.loads(call.arguments), dict) else "{}"
    except (ValueError, RecursionError):
        return "{}"
