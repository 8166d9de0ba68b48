"""Damaged files are refused or reported on; none ends in a traceback or a hang.

The damage is seeded. `KIRTO_FUZZ_ROUNDS` does more of it than CI has time for.
"""

import copy
import json
import os
import random
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import pytest
from lxml import etree

from audit.replay import replay_file
from kirto.engine import read_document
from kirto.engine.documents import suffix_of
from kirto.engine.expressions import ExpressionError, condition_expression, value_expression
from kirto.engine.scenarios import library_for, parse, run
from kirto.engine.values import normalize
from kirto.ledger.export import NotAnExport
from kirto.ledger.signing import Signer
from kirto.ledger.steps import export_steps

ROOT = Path(__file__).parents[1]
ROUNDS = int(os.environ.get("KIRTO_FUZZ_ROUNDS", 150))
MODELS = sorted(path for path in (ROOT / "examples").rglob("*") if suffix_of(path.name))
TEXTS = [
    "",
    " ",
    "=",
    "=1 +",
    "${",
    "${a}",
    "-1",
    "0",
    "1e999",
    "9" * 5000,
    "P",
    "R/PT0S",
    "#",
    "a:b",
    "é🐎²",
    "true",
]
VALUES = [None, True, -1, 0.5, 10**30, [], [None], [[]], {}, {"": {}}, "\0", *TEXTS]


def damaged_bytes(content, chance):
    start = chance.randrange(len(content))
    end = start + chance.choice([0, 1, 1, 7, 200, len(content)])
    other = chance.randrange(len(content))
    return (
        content[:start]
        + chance.choice([b"", chance.randbytes(1), content[other : other + 40]])
        + content[end:]
    )


def damaged_xml(content, chance):
    root = etree.fromstring(content)
    elements = [
        e for e in root.iter(etree.Element) if not etree.QName(e).namespace.rstrip("/").endswith(("DI", "DC"))
    ]
    ids = [element.get("id") for element in elements if element.get("id")]
    for _ in range(chance.randint(1, 3)):
        element, other = chance.choices(elements[1:], k=2)
        text, kind = chance.choice(chance.choice([TEXTS, ids])), chance.randrange(6)
        if kind < 2 and element.attrib:
            element.set(chance.choice(element.keys()), text)
        elif kind == 2 and element.attrib:
            del element.attrib[chance.choice(element.keys())]
        elif kind == 3:
            element.tag = other.tag
        elif kind == 4:
            other.append(copy.deepcopy(element))
        else:
            element[:], element.text = [], text
    return etree.tostring(root)


def damaged_json(content, chance):
    holders = [root := json.loads(content)]
    for holder in holders:
        holders += [
            v for v in (holder.values() if isinstance(holder, dict) else holder) if isinstance(v, dict | list)
        ]
    holder = chance.choice([holder for holder in holders if holder])
    key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    if chance.random() < 0.2:
        del holder[key]
    else:
        holder[key] = chance.choice(VALUES)
    return json.dumps(root, separators=(",", ":"), ensure_ascii=False).encode()


@pytest.mark.parametrize("path", MODELS, ids=lambda path: path.name)
def test_a_damaged_model_gives_problems(path):
    chance, content = random.Random(path.name), path.read_bytes()
    structured = damaged_xml if content.startswith(b"<") else damaged_json
    for _ in range(ROUNDS):
        damaged = chance.choice([damaged_bytes, structured, structured])(content, chance)
        document = read_document(path.name, damaged)
        assert document.read or document.errors, damaged


@pytest.mark.parametrize(
    "text",
    [
        '=for x in [1, 2.5][item > a.b] return {k: x ** -2, d: @"2030-01-31" + duration("P1M")}.k',
        'if some t in tags satisfies matches(t, "^[a-z]{2}(x|y)*$", "i") then a.b in (< 1, [2..3)) else null',
        "Dear ${tags[0] == 'x' && !(a.b ge 2) ? upper case(tags[1]) : a['b'] mod 3}, #{empty a}",
    ],
)
def test_a_damaged_expression_gives_a_value_or_its_own_error(text):
    chance, variables = random.Random(text), normalize({"a": {"b": 1}, "tags": ["x", "aby"]})
    evaluated = 0
    for _ in range(5 * ROUNDS):
        damaged = damaged_bytes(text.encode(), chance).decode("latin-1")
        with suppress(ExpressionError):
            chance.choice([value_expression, condition_expression])(damaged).evaluate(
                variables, datetime.now(UTC)
            )
            evaluated += 1
    assert 0 < evaluated < 5 * ROUNDS


def test_a_damaged_export_gets_a_verdict():
    path = ROOT / "examples/refund/refund.scenario.yaml"
    scenario = parse(path.read_bytes())[0]
    library, _ = library_for(scenario, path.parent)
    played = run(scenario, library).play.runs[0]
    lines = list(export_steps(played.case.state.id, played.steps, library.source, Signer()).lines())
    assert replay_file(b"".join(lines)).matches
    chance, outcomes = random.Random(11), set()
    for _ in range(4 * ROUNDS):
        at = chance.randrange(len(lines))
        damaged = chance.choice([damaged_bytes, damaged_json])(lines[at].rstrip(), chance) + b"\n"
        with suppress(NotAnExport):
            outcomes.add(replay_file(b"".join([*lines[:at], damaged, *lines[at + 1 :]])).outcome)
    assert "altered" in outcomes
