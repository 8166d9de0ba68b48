"""An answer that cites its files. The model names the words, and a job of its own looks for them.

Every field that has a value gets one verdict, whether or not the model cited it.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Literal

import msgspec

from kirto.engine.agent.answers import CITATIONS
from kirto.engine.agent.files import by_id
from kirto.engine.agent.runs import Running, job_work
from kirto.engine.citations import (
    Citation,
    CitationsChecked,
    Copy,
    Path,
    copies_in,
    nodes_around,
    through,
)
from kirto.engine.values import Value
from kirto.engine.values.files import File

JOB = "agent:cite"


class Finding(msgspec.Struct, frozen=True):
    """What the job says of one quotation. `page` is where the words are, which may not be the cited one."""

    verdict: Literal["found", "not_found", "unchecked"]
    page: Decimal | None = None


class Claims:
    """What an answer says of its fields, before anyone has looked."""

    def __init__(self, answer: dict[str, Value], files: Sequence[File]) -> None:
        self.answer = {name: value for name, value in answer.items() if name != CITATIONS}
        written = {_parts(each["field"]): each for each in reversed(answer[CITATIONS]) if each["words"]}
        self.claimed = [
            _claim(path, value, written, files) for path, value in _leaves(self.answer["output"], ())
        ]
        sought = ((each.file, each.page, each.words) for each in self.claimed if each.file)
        self.sought = list(dict.fromkeys(sought))

    @property
    def quotations(self) -> list[Value]:
        """The job's input."""
        return [
            {"file": file.value, "page": _number(page), "words": words} for file, page, words in self.sought
        ]

    def judged(self, result: Value) -> tuple[Citation, ...]:
        """Raises ValueError unless the job's result has one finding for each quotation."""
        findings = dict(zip(self.sought, msgspec.convert(result, list[Finding]), strict=True))
        return tuple(
            _with(each, findings[each.file, each.page, each.words]) if each.file else each
            for each in self.claimed
        )


def finish(running: Running, claims: Claims, citations: tuple[Citation, ...]) -> None:
    step, node = running.step, running.node
    output, around = claims.answer["output"], nodes_around(step.state, node)
    step.emit(CitationsChecked(*running.at, output, citations, _copies(running), around))
    listed = [
        {
            "field": each.field,
            "verdict": each.verdict,
            "file": each.file and each.file.value,
            "page": _number(each.page),
            "words": each.words,
        }
        for each in citations
    ]
    unverified = [each.field for each in citations if each.verdict != "found"]
    running.finish({**claims.answer, "citations": listed, "unverified": unverified})


def _copies(running: Running) -> tuple[Copy, ...]:
    step, node = running.step, running.node
    outputs = [Copy((each.name,), each.path) for each in job_work(step, node).outputs]
    kept = through([Copy(("output",), ())], outputs)
    mappings = step.language(node).mappings_of(step, node)
    return (*kept, *through(kept, copies_in(mappings.outputs) if mappings else []))


def _leaves(value: Value, path: Path) -> Iterator[tuple[Path, Value]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*path, key))
    elif value not in (None, ""):
        yield path, value


def _parts(field: str) -> tuple[str, ...]:
    """Models also write `lines[0].amount`, `$.total` and `/total`."""
    return tuple(re.findall(r"[^./\[\]$]+", field))


def _claim(
    path: Path, value: Value, written: dict[tuple[str, ...], Value], files: Sequence[File]
) -> Citation:
    """A citation of a row or an object stands for those of its fields that have none."""
    parts = _parts(".".join(map(str, path)))
    cited = next((written[parts[:n]] for n in range(len(parts), 0, -1) if parts[:n] in written), None)
    if cited is None:
        return Citation(path, value, "uncited")
    page = None if cited.get("page") is None else int(cited["page"])
    return Citation(path, value, "not_found", _file_named(cited.get("file"), files), page, cited["words"])


def _file_named(name: str | None, files: Sequence[File]) -> File | None:
    named = [file for file in files if name in (None, file.name)]
    return by_id(files, name or "") or (named[0] if len(named) == 1 else None)


def _with(claim: Citation, finding: Finding) -> Citation:
    page = int(finding.page) if finding.page and finding.page.is_finite() else claim.page
    return msgspec.structs.replace(claim, verdict=finding.verdict, page=page)


def _number(page: int | None) -> Decimal | None:
    return None if page is None else Decimal(page)
