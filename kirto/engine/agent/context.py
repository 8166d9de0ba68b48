"""A conversation that no longer fits the model's context window.

Only the provider knows when that is. Then every tool result that the model has already replied to is cut to
its start and loses its files. The newest results, the prompt and people's answers stay whole, and the record
keeps everything.
"""

from kirto.engine.agent.entries import ResultsShortened, Run, TurnCompleted
from kirto.engine.agent.runs import Running

# How a turn fails when the provider says so.
CONTEXT_EXCEEDED = "CONTEXT_EXCEEDED"
KEEP = 1000
NOTE = "\n[The rest of this result was removed to make room.]"


def shorten(running: Running, turn: int) -> bool:
    """Makes room for `turn`. False if there is none to be made."""
    found = _long_old_results(running.run) if running.agent.shorten_old_results else {}
    if found:
        running.step.emit(
            ResultsShortened(*running.at, turn, tuple(found), tuple(found.values()), KEEP, NOTE)
        )
    return bool(found)


def give_up(running: Running, said: str) -> None:
    running.stop("AGENT_CONTEXT_EXCEEDED", f"has a conversation that no longer fits its model. {said}")


def _long_old_results(run: Run) -> dict[int, str]:
    """The name of each one's tool, by its position in the conversation."""
    old: dict[int, str] = {}
    newest: dict[int, str] = {}
    names: dict[str, str] = {}
    for position, said in enumerate(run.conversation):
        if isinstance(said, TurnCompleted):
            old, newest, names = old | newest, {}, {call.id: call.name for call in said.calls}
        elif said.role == "tool" and (said.files or len(said.text) > KEEP + len(NOTE)):
            tool = run.tools.get(names[said.call_id])
            if not (tool and tool.address.startswith("human:")):
                newest[position] = names[said.call_id]
    return old
