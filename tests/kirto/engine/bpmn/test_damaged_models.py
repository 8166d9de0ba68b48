"""Seeded damage to sound models: reading never raises, and what still reads runs without an engine fault."""

import os
from copy import deepcopy
from pathlib import Path
from random import Random

from lxml import etree

from kirto.engine import Library
from kirto.engine.bpmn.model import FLOW_NODES
from kirto.engine.entries import IncidentRaised
from kirto.engine.scenarios import Play
from tests.support.random_processes import walk

MODELS = [path.read_bytes() for path in sorted((Path(__file__).parent / "scenarios/models").glob("*.bpmn"))]
TRIGGERS = ("message", "timer", "error", "link", "compensate", "cancel", "terminate", "conditional")
TAGS = (*sorted(FLOW_NODES), *(f"{kind}EventDefinition" for kind in TRIGGERS))
FLAGS = ("triggeredByEvent", "isForCompensation", "parallelMultiple", "instantiate")
ODD = ("", " ", "=", "${", "-1", "1e999999", "a:b", "²", "true", "R/P", "[1]")


def damage(random, root):
    elements = list(root.iter())[1:]
    element, other = random.choice(elements), random.choice(elements)
    match random.randrange(6):
        case 0 if len(elements) > 1 and element is not elements[0]:
            element.getparent().remove(element)
        case 1:
            other.append(deepcopy(element))
        case 2:
            element.tag = f"{{{root.nsmap[None]}}}{random.choice(TAGS)}"
        case 3 if element.attrib:
            element.set(random.choice(element.keys()), random.choice([*ODD, *[other.get("id", "")] * 8]))
        case 4:
            element.set(random.choice(FLAGS), "true")
        case _:
            element.text = random.choice(ODD)


def test_a_damaged_model_gives_problems_or_runs():
    refused = 0
    seeds = range(int(os.environ.get("KIRTO_SEEDS", "150")) * 2)
    for seed in seeds:
        random, library = Random(seed), Library()
        root = etree.fromstring(random.choice(MODELS))
        for _ in range(random.randint(1, 3)):
            damage(random, root)
        document = library.add("model.bpmn", etree.tostring(root))
        refused += bool(document.errors)
        for definition in document.definitions:
            play = Play(library, definition.reference.key)
            walk(random, play, 12, operator=True)
            entries = (entry for _, entries in play.runs[0].steps for entry in entries)
            assert not any(isinstance(e, IncidentRaised) and e.code == "ENGINE_ERROR" for e in entries), seed
    assert 0 < refused < len(seeds)
