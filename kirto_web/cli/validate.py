"""`kirto validate`: report what is wrong with model files, without a server."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from kirto.engine.documents import Document


def register(app: typer.Typer) -> None:
    app.command()(validate)


def validate(
    files: Annotated[list[str], typer.Argument(help="Model files, or folders to search.", metavar="FILE...")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each file.")] = False,
) -> None:
    """Check models. Exits with 1 if one has an error, and with 2 if a file cannot be read."""
    from msgspec import to_builtins

    status = 0
    for name in _expanded(files):
        document = _read(name)
        status = max(status, 2 if not document.read else 1 if document.errors else 0)
        if as_json:
            problems = to_builtins(document.problems)
            report = {
                "file": name,
                "read": document.read,
                "flow_nodes": document.flow_nodes,
                "problems": problems,
            }
            typer.echo(json.dumps(report))
            continue
        for problem in document.problems:
            place = f"{name}:{problem.line}" if problem.line else name
            element = f" [{problem.element}]" if problem.element else ""
            typer.echo(_printable(f"{place}: {problem.severity}{element}: {problem.message}"))
        if not document.problems:
            typer.echo(f"{name}: no problems")
    raise typer.Exit(status)


def _printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)


def _expanded(names: list[str]) -> Iterator[str]:
    """A folder with no model in it stands for itself, and is reported as unreadable."""
    from kirto.engine.documents import suffix_of

    for name in names:
        inside = sorted(Path(name).rglob("*")) if Path(name).is_dir() else []
        yield from [str(path) for path in inside if suffix_of(path.name) and path.is_file()] or [name]


def _read(name: str) -> "Document":
    from kirto.engine.documents import MAX_FILE_BYTES, Document, Problem, read_document

    try:
        with Path(name).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        reason = "the folder holds no model files" if Path(name).is_dir() else error.strerror
        return Document(problems=(Problem("error", None, None, f"cannot be read: {reason}"),), read=False)
    return read_document(Path(name).name, content)
