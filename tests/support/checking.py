"""Files checked together, and their problems in a form that is short to write."""

import json

from kirto.engine import read_document
from modeler.file_checks import check_together


def reports(files):
    """`files` are contents by name, and a dictionary stands for its JSON."""
    contents = {
        name: json.dumps(each).encode() if isinstance(each, dict) else each for name, each in files.items()
    }
    return check_together([(name, each, read_document(name, each)) for name, each in contents.items()])


def problems(files):
    return [problem for report in reports(files) for problem in report.problems]


def marked(files):
    """Each problem's severity, the word that it marks and the replacement that it suggests."""
    return [
        (each.severity, mark and mark.text[mark.start : mark.end], mark and mark.replacement)
        for each in problems(files)
        for mark in [getattr(each, "mark", None)]
    ]
