"""`kirto backtest`: run exported cases again on changed models, offline."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer.core import TyperCommand

if TYPE_CHECKING:
    from typing import Any

    from audit.backtest.comparison import Result
    from audit.backtest.report import Report


class _ManyAfterWith(TyperCommand):
    """Lets `--with` take every path that follows it, as a shell pattern gives them."""

    def parse_args(self, ctx: "Any", args: list[str]) -> list[str]:
        spelled: list[str] = []
        following = False
        for argument in args:
            if argument.startswith("-"):
                following = argument == "--with" or argument.startswith("--with=")
            elif following and spelled[-1] != "--with":
                spelled.append("--with")
            spelled.append(argument)
        return super().parse_args(ctx, spelled)


def register(app: typer.Typer) -> None:
    app.command(cls=_ManyAfterWith)(backtest)


def backtest(
    records: Annotated[list[Path], typer.Argument(help="Exports, or folders of them.", metavar="RECORDS...")],
    changed: Annotated[
        list[Path], typer.Option("--with", help="The changed model files, or folders.", metavar="FILE...")
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each case.")] = False,
) -> None:
    """Say which recorded cases would have gone differently. Exits with 1 if any is not the same."""
    import msgspec

    from audit.backtest import exports
    from audit.backtest.drafts import Draft
    from audit.backtest.report import Report
    from kirto.engine.documents import READERS
    from kirto.ledger.export import NotAnExport, read_export
    from kirto.ledger.links import Broken

    draft = Draft(_models(_files(changed, tuple(READERS))))
    report, unreadable = Report(), False
    encode = msgspec.json.Encoder(decimal_format="number").encode
    for path in _files(records, (".jsonl",)):
        try:
            result = exports.backtest(read_export(Path(path).read_bytes()), draft)
        except (OSError, NotAnExport, Broken) as error:
            typer.echo(f"{path} cannot be used: {error}", err=True)
            unreadable = True
            continue
        report.add(result)
        if as_json:
            typer.echo(encode(result).decode())
        elif result.outcome != "same":
            _say(_line(result))
    for line in () if as_json else _summary(report):
        _say(line)
    raise typer.Exit(2 if unreadable else 1 if report.changed or report.undetermined else 0)


def _say(line: str) -> None:
    typer.echo("".join(character if character.isprintable() else " " for character in line))


def _refuse(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(2)


def _files(paths: list[Path], endings: tuple[str, ...]) -> Iterator[str]:
    for path in paths:
        inside = (str(each) for each in path.rglob("*") if each.name.lower().endswith(endings))
        yield from (sorted(inside) if path.is_dir() else [str(path)]) or _refuse(
            f"{path} holds no {endings[0]} file"
        )


def _models(paths: Iterator[str]) -> Iterator[tuple[str, bytes]]:
    """A model that could not be published may still run, as in a scenario, so its errors are only told."""
    from kirto.engine import read_document

    for path in map(Path, paths):
        try:
            content = path.read_bytes()
        except OSError as error:
            _refuse(f"{path} cannot be read: {error.strerror}")
        document = read_document(path.name, content)
        if not document.read or not document.definitions:
            reason = document.problems[0].message if document.problems else "it defines nothing"
            _refuse(f"{path} cannot be read: {reason}")
        for problem in document.errors:
            typer.echo(f"{path}:{problem.line}: {problem.message}", err=True)
        yield path.name, content


def _line(result: "Result") -> str:
    waits = f" It would wait for {' and '.join(result.waits_for)}." if result.waits_for else ""
    return f"{result.case} {result.outcome}: {result.difference}.{waits}"


def _summary(report: "Report") -> Iterator[str]:
    for verb, shifts in (("added", report.gained), ("removed", report.lost)):
        for shift in (shift for shift in shifts.values() if shift.part.task):
            totals = "".join(f", {name} {total}" for name, total in shift.totals.items())
            yield f"Task {verb}: '{shift.part.name}' in {shift.cases} of the cases{totals}"
    for name, total in report.totals.items() if report.changed or report.undetermined else ():
        apart = f", and {total.undetermined} in undetermined cases" if total.undetermined else ""
        yield f"Total of {name}: {total.before} before, {total.after} after{apart}"
    yield f"{report.same} same, {report.changed} changed, {report.undetermined} undetermined"
