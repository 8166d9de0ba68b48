"""`kirto test`: run scenario files and DMN TCK test files, without a server."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from kirto_web import trust

if TYPE_CHECKING:
    from kirto.engine.scenarios import Play, Scenario

# A test's name, and why it failed if it did.
Outcome = tuple[str, str | None]


def register(app: typer.Typer) -> None:
    app.command("test")(run_tests)


def run_tests(
    paths: Annotated[list[Path], typer.Argument(help="Test files, or folders to search.", metavar="PATH...")],
    records: Annotated[
        Path | None, typer.Option(help="Write each scenario's export into this folder.", metavar="DIR")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List the tests that pass, too.")] = False,
) -> None:
    """Run *.scenario.yaml files and DMN TCK *-test-NN.xml files. Exits with 1 if a test fails."""
    files = _found(paths)
    exports = None if records is None else _Exports(records)
    passed = failed = 0
    unreadable = False
    for path in files:
        try:
            outcomes = list(_decisions(path) if path.suffix == ".xml" else _scenarios(path, exports))
        except (OSError, ValueError) as error:
            outcomes, unreadable = [("", str(error))], True
        for name, failure in outcomes:
            title = f"{path}: {name}" if name else str(path)
            if failure is not None:
                typer.echo(f"FAIL {title}\n     {failure}")
            elif verbose:
                typer.echo(f"ok   {title}")
            passed, failed = passed + (failure is None), failed + (failure is not None)
    if exports and exports.written and exports.throwaway:
        typer.echo(trust.THROWAWAY, err=True)
    typer.echo(f"{passed} passed, {failed} failed")
    raise typer.Exit(2 if unreadable else 1 if failed else 0)


def _refuse(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(2)


def _found(paths: list[Path]) -> list[Path]:
    files: list[Path] = []
    for path in paths:
        if not path.exists():
            _refuse(f"{path} does not exist")
        inside = sorted(path.rglob("*")) if path.is_dir() else []
        tests = [each for each in inside if re.search(r"(\.scenario\.ya?ml|-test-\d+\.xml)$", each.name)]
        files += tests if path.is_dir() else [path]
    if not files:
        _refuse("found no *.scenario.yaml file and no *-test-NN.xml file")
    return list({path.resolve(): path for path in files}.values())


def _decisions(path: Path) -> Iterator[Outcome]:
    from kirto.engine.dmn.tck import run_file

    return ((outcome.name, outcome.failure) for outcome in run_file(path))


def _scenarios(path: Path, exports: "_Exports | None") -> Iterator[Outcome]:
    from kirto.engine.scenarios import ScenarioError, library_for, parse, run
    from kirto.files.local import with_files

    for scenario in parse(path.read_bytes()):
        try:
            scenario = with_files(scenario, path.parent)
            library, errors = library_for(scenario, path.parent)
        except ScenarioError as error:
            yield scenario.name, str(error)
            continue
        result = run(scenario, library, player=_player_of(scenario))
        if exports and result.play:
            exports.write(path.name.partition(".scenario.")[0], result.play)
        if result.failure is None:
            yield scenario.name, None
            continue
        where = "at the start" if result.failed_step is None else f"step {result.failed_step + 1}"
        notes = [f"note: {name}:{problem.line}: {problem.message}" for name, problem in errors[:3]]
        yield scenario.name, "\n     ".join([f"{where}: {result.failure}", *notes])


def _player_of(scenario: "Scenario") -> "type[Play]":
    """Only a scenario that fails a task needs the connectors, which take a while to load."""
    if any("fail" in step for step in scenario.steps):
        from modeler.failures import WrittenPlay

        return WrittenPlay
    from kirto.engine.scenarios import Play

    return Play


class _Exports:
    """One file for each scenario, signed with the data folder's key or, with none, a throwaway one.

    The cases that a scenario's case starts without waiting for them go into the sub-folder `started`.
    """

    def __init__(self, folder: Path) -> None:
        from kirto.ledger.signing import Signer

        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            _refuse(f"{folder} cannot hold the records: {error.strerror}")
        self.folder = folder
        signer = trust.folder_signer()
        self.signer, self.throwaway = signer or Signer(), signer is None
        self.written: set[str] = set()

    def write(self, stem: str, play: "Play") -> None:
        from kirto.ledger.steps import export_steps

        name, number = stem, 1
        while name in self.written:
            number += 1
            name = f"{stem}-{number}"
        self.written.add(name)
        for index, run in enumerate(play.runs):
            path = self.folder / (f"started/{name}.{index}.jsonl" if index else f"{name}.jsonl")
            path.parent.mkdir(exist_ok=True)
            export = export_steps(run.case.state.id, run.steps, play.library.source, self.signer)
            path.write_bytes(b"".join(export.lines()))
