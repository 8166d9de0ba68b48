"""`kirto validate`: report what is wrong with model files, without a server."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from kirto.engine.documents import Document, Problem


def register(app: typer.Typer) -> None:
    app.command()(validate)


def validate(
    files: Annotated[list[str], typer.Argument(help="Model files, or folders to search.", metavar="FILE...")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each file.")] = False,
    complete: Annotated[
        bool, typer.Option("--complete", help="What the files name must be among them, and only once.")
    ] = False,
) -> None:
    """Check models. Exits with 1 if one has an error, and with 2 if a file cannot be read."""
    from msgspec import to_builtins

    from kirto.gate import rule_files
    from modeler.file_checks import check_together

    rule_files.register()
    names = list(dict.fromkeys(_expanded(files)))
    read = [(name, *_read(name)) for name in names]
    # One file by itself is not expected to hold what it names.
    is_alone = names == files and len(names) == 1 and not complete
    elsewhere = {use.target for each in read[0][2].definitions for use in each.uses} if is_alone else set()
    status = 0
    unchecked: dict[str, None] = {}
    for (name, _, document), checked in zip(read, check_together(read, elsewhere, complete), strict=True):
        problems = checked.problems
        has_error = any(problem.severity == "error" for problem in problems)
        status = max(status, 2 if not document.read else 1 if has_error else 0)
        if as_json:
            report = {
                "file": name,
                "read": document.read,
                "flow_nodes": document.flow_nodes,
                "problems": to_builtins(problems),
                "unchecked": checked.unchecked,
            }
            typer.echo(json.dumps(report))
            continue
        for problem in problems:
            typer.echo(problem_line(f"{name}:{problem.line}" if problem.line else name, problem))
        if not problems:
            typer.echo(f"{name}: no problems")
            unchecked |= dict.fromkeys(checked.unchecked)
    for sentence in unchecked:
        typer.echo(printable(f"not checked: {sentence}"), err=True)
    raise typer.Exit(status)


def problem_line(place: str, problem: "Problem") -> str:
    element = f" [{problem.element}]" if problem.element else ""
    return printable(f"{place}: {problem.severity}{element}: {problem.message}")


def printable(line: str) -> str:
    return "".join(character if character.isprintable() else " " for character in line)


def _expanded(names: list[str]) -> Iterator[str]:
    """A folder with no model in it stands for itself, and is reported as unreadable."""
    from kirto.engine.documents import suffix_of

    for name in names:
        inside = sorted(Path(name).rglob("*")) if Path(name).is_dir() else []
        yield from [str(path) for path in inside if suffix_of(path.name) and path.is_file()] or [name]


def _read(name: str) -> tuple[bytes, "Document"]:
    from kirto.engine.documents import MAX_FILE_BYTES, Document, Problem, read_document

    try:
        with Path(name).open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        reason = "the folder holds no model files" if Path(name).is_dir() else error.strerror
        return b"", Document(
            problems=(Problem("error", None, None, f"cannot be read: {reason}"),), read=False
        )
    return content, read_document(Path(name).name, content)
