"""The checker: the share of seeded mistakes that it catches, and how long a model of 200 elements takes.

Each mistake is one edit to one expression or path in examples/. It counts as caught if the edited example
has a problem that the sound one lacks. The edits are made by rule, with no regard to what the checker knows.
"""

import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from benchmarks.harness import ROOT, Figure
from kirto.engine import read_document
from kirto.engine.documents import suffix_of
from kirto.engine.xml import local_name, parse
from modeler.file_checks import check_together

Files = dict[str, bytes]

_KEYWORDS = frozenset(("if", "then", "else", "and", "or", "not", "null", "true", "false"))
_TOKEN = re.compile(r'"[^"]*"|(?P<field>(?<=\.)[A-Za-z]\w*)|[A-Za-z]\w*\s*:|(?P<name>[A-Za-z]\w*)')
_FEEL = ("conditionExpression", "condition", "text")


class Seed(NamedTuple):
    kind: str
    file: str
    before: str
    after: str
    content: bytes


def _slips(word: str) -> Iterator[str]:
    """A letter left out, two letters swapped, and a first letter in the other case."""
    middle = len(word) // 2
    swapped = word[: middle - 1] + word[middle] + word[middle - 1] + word[middle + 1 :]
    yield from {
        word[:middle] + word[middle + 1 :]: 0,
        swapped: 0,
        word[0].swapcase() + word[1:]: 0,
    }.keys() - {word}


def _edits(text: str, is_path: bool) -> Iterator[tuple[str, str]]:
    """Each kind of mistake, with the text that has it."""
    is_template = "${" in text
    for found in _TOKEN.finditer(text):
        word, left, right = found[0], text[: found.start()], text[found.end() :]
        if is_template and left.count("${") == left.count("}"):
            continue
        if found.lastgroup and word not in _KEYWORDS:
            kind = "path" if is_path or found.lastgroup == "field" else "name"
            yield from ((kind, left + slip + right) for slip in sorted(_slips(word)))
            if kind == "name" and not right.startswith("."):
                for call in (f"round({word}, 2)", f"decimal({word})"):
                    yield "function", left + call + right
                yield "path", f"{left}{word}.total{right}"
        elif word.startswith('"'):
            yield "name", left + word.strip('"') + right
            yield "type", f"{left}1{right}"
    for found in () if is_path or is_template else re.finditer(r'(?<![\w"])\d+', text):
        yield "type", f'{text[: found.start()]}"{found[0]}"{text[found.end() :]}'
    for found in re.finditer(r"[<>]=? (\w+)", text):
        yield "type", f'{text[: found.start(1)]}"many"{text[found.end(1) :]}'
        yield "type", f"{text[: found.start()]}>> {text[found.start(1) :]}"


def seeds(files: Files) -> Iterator[Seed]:
    for name, content in files.items():
        if name.endswith(".agent.json"):
            for hole in re.findall(r"\$\{[^}]*\}", content.decode()):
                for kind, edited in _edits(hole, False):
                    yield Seed(kind, name, hole, edited, content.replace(hole.encode(), edited.encode(), 1))
        elif name.endswith((".bpmn", ".cmmn", ".dmn")):
            yield from _in_xml(name, content)


def _in_xml(name: str, content: bytes) -> Iterator[Seed]:
    root = parse(content)
    for element in root.iter("{*}*"):
        if local_name(element) in _FEEL and (text := element.text):
            for kind, element.text in _edits(text, False):
                yield Seed(kind, name, text, element.text or "", etree.tostring(root))
            element.text = text
        for key in ("value", "approvals", "source", "approves"):
            text, is_path = element.get(key, ""), key in ("source", "approves")
            if text.startswith(("=", "${")) or (text and is_path):
                for kind, edited in _edits(text, is_path):
                    element.set(key, edited)
                    yield Seed(kind, name, text, edited, etree.tostring(root))
                element.set(key, text)


def files_in(folder: Path) -> Files:
    return {path.name: path.read_bytes() for path in sorted(folder.iterdir()) if suffix_of(path.name)}


def problems_of(files: Files) -> set[tuple[str | None, str]]:
    read = [(name, content, read_document(name, content)) for name, content in files.items()]
    return {(each.element, each.message) for report in check_together(read) for each in report.problems}


def outcomes() -> Iterator[tuple[Seed, bool]]:
    """Each seeded mistake, and whether it was caught."""
    for folder in sorted(path for path in (ROOT / "examples").iterdir() if path.is_dir()):
        files = files_in(folder)
        sound = problems_of(files)
        for seed in seeds(files):
            yield seed, bool(problems_of(files | {seed.file: seed.content}) - sound)


def large_model() -> bytes:
    """A start, 66 rounds of a script, a gateway and a task, and an end. Each round reads the one before."""
    rounds = "".join(
        f'<scriptTask id="s{n}" scriptFormat="feel" kirto:resultVariable="v{n + 1}">'
        f"<script>{{total: decimal(v{n}.total * 1.1, 2), note: upper case(v{n}.note)}}</script></scriptTask>"
        f'<exclusiveGateway id="g{n}" default="c{n}"/><userTask id="t{n}"/>'
        f'<sequenceFlow id="a{n}" sourceRef="s{n}" targetRef="g{n}"/>'
        f'<sequenceFlow id="b{n}" sourceRef="g{n}" targetRef="t{n}">'
        f"<conditionExpression>=v{n + 1}.total &gt; 500 and v{n + 1}.note != null</conditionExpression>"
        "</sequenceFlow>"
        f'<sequenceFlow id="c{n}" sourceRef="g{n}" targetRef="s{n + 1}"/>'
        f'<sequenceFlow id="d{n}" sourceRef="t{n}" targetRef="s{n + 1}"/>'
        for n in range(66)
    )
    return (
        '<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:kirto="urn:kirto:flow:1">'
        '<process id="large"><extensionElements>'
        '<kirto:caseSettings inputs="v0: context&lt;total: number, note: string&gt;"/></extensionElements>'
        f'<startEvent id="start"/><sequenceFlow id="first" sourceRef="start" targetRef="s0"/>{rounds}'
        '<endEvent id="s66"/></process></definitions>'
    ).encode()


def figures() -> Iterator[Figure]:
    results = list(outcomes())
    seeded, caught = (
        Counter(seed.kind for seed, _ in results),
        Counter(seed.kind for seed, hit in results if hit),
    )
    kinds = ", ".join(f"{kind} {caught[kind]} of {count}" for kind, count in sorted(seeded.items()))
    share = caught.total() / seeded.total()
    yield Figure(
        "checker_caught", f"{caught.total()} of {seeded.total()} seeded mistakes, {share:.1%}: {kinds}"
    )
    for seed in (seed for seed, hit in results if not hit):
        yield Figure("  missed", f"{seed.file}: {seed.after}")
    files, times = {"large.bpmn": large_model()}, []
    for _ in range(9):
        started = time.process_time()
        assert not problems_of(files)
        times.append((time.process_time() - started) * 1000)
    spread = f"{min(times):.0f} to {max(times):.0f}"
    yield Figure(
        "checker_time", f"{statistics.median(times):.0f} ms ({spread}) to read and check 200 elements"
    )
