"""The checker refuses nothing that runs correctly."""

import pytest

from benchmarks.checker import files_in
from benchmarks.harness import ROOT
from kirto.engine import read_document
from modeler.checker import Checker
from tests.support.checking import problems


def errors_under(root):
    """What the checker adds to the files that are read without an error, with their folders."""
    for folder in (root, *(path for path in root.rglob("*") if path.is_dir())):
        read = [(name, each, read_document(name, each)) for name, each in files_in(folder).items()]
        around = {each.reference: each for *_, document in read for each in document.definitions}
        for name, content, document in read:
            own = {each.reference: each for each in document.definitions}
            for problem in Checker((around | own).get).check(content, document).problems:
                if problem.severity == "error" and not document.errors:
                    yield name, problem.message


@pytest.mark.parametrize("suite", ["scenarios", "field", "dmn-tck"])
def test_no_model_of_a_conformance_suite_gains_an_error(corpora, suite):
    assert list(errors_under(corpora / suite)) == []


def test_an_interchange_file_gains_an_error_only_for_another_tools_function(corpora):
    assert all(message.startswith("there is no function") for _, message in errors_under(corpora / "miwg"))


@pytest.mark.parametrize("example", ["refund", "claim"])
def test_the_examples_have_no_problem(example):
    assert problems(files_in(ROOT / "examples" / example)) == []
