"""The tools that an agent in case mode lacked at each of its turns, worked out again from the record."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from cases.errors import Erased
from kirto.engine import Case
from kirto.engine.agent.entries import AgentStarted, TurnRequested
from kirto.engine.cmmn.reasons import withheld_tools
from kirto.engine.codec import decode_step
from kirto.engine.semantics import under
from kirto.engine.step import Step
from kirto.ledger.store import chains
from modeler.pinning import source


def by_turn(id: UUID, node: int) -> Iterator[dict[str, Any]]:
    case, run = Case(source), 0
    for link in chains.links_of(str(id)):
        if link.body is None:
            raise Erased(id)
        input, entries = decode_step(link.body)
        for entry in entries:
            if isinstance(entry, AgentStarted) and entry.node == node:
                run += 1
            if isinstance(entry, TurnRequested) and entry.node == node:
                agent = case.state.nodes[node]
                with under(case.semantics):
                    step = Step(case.state, case.models, input.at)
                    tools = list(withheld_tools(step, agent)) if agent.language == "case" else []
                told = [{"name": name, "reason": reason} for name, reason in tools]
                yield {"run": run, "turn": entry.turn, "tools": told}
            case.absorb([entry])
        if case.state.last_id >= node and node not in case.state.nodes:
            return
