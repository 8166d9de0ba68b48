"""Where an agent said that it read each field, and what Kirto found there."""

from collections.abc import Iterable

from kirto.engine.citations import Citation
from kirto.engine.values import Value
from kirto.engine.work import text_of

_VERDICTS = {
    "found": "These words are in the file.",
    "not_found": "These words are NOT in the file.",
    "unchecked": "The file has no text there to check them against.",
}


def facts(citations: Iterable[Citation]) -> dict[str, Value]:
    return {each.field: f"{text_of(each.value)} — {_source(each)}" for each in citations}


def summary(citations: tuple[Citation, ...]) -> tuple[str, str]:
    """A sentence, and the kind of its event."""
    marked = [each.field for each in citations if each.verdict != "found"]
    if marked:
        return f"Kirto could not find the agent's source for {', '.join(marked)}", "trouble"
    return "Kirto found the words that the agent cited for each field", "rule"


def _source(citation: Citation) -> str:
    if citation.verdict == "uncited":
        return "the agent cited nothing."
    file = citation.file.name if citation.file else "a file that the agent was not given"
    page = f", page {citation.page}" if citation.page else ""
    return f"“{citation.words}” in {file}{page}. {_VERDICTS[citation.verdict]}"
