"""`kirto eval`: run changed agents on the cases that people have reviewed."""

import time
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer

from kirto_web.cli.deploy import files_in
from kirto_web.cli.targets import (
    Database,
    Reply,
    Server,
    TokenOption,
    UrlOption,
    WorkspaceOption,
    fail,
    say,
    target_of,
)
from kirto_web.terminal import printable

POLL_SECONDS = 0.5
MOST_LISTED = 20
VERDICTS = ("Passed", "Failed", "Undecided")

Run = dict[str, Any]


def register(app: typer.Typer) -> None:
    app.command("eval")(evaluate)


def _share(text: str) -> Fraction:
    number = text.strip().removesuffix("%").strip().replace(",", ".")
    if number.replace(".", "", 1).isdecimal() and len(number) < 20:
        share = Fraction(number) / (100 if "%" in text else 1)
        if share <= 1:
            return share
    raise typer.BadParameter(f"expected a share such as 0.9 or 90%; found '{text}'")


def evaluate(
    paths: Annotated[
        list[Path] | None, typer.Argument(exists=True, help="Changed model files, or folders to search.")
    ] = None,
    threshold: Annotated[
        Fraction | None,
        typer.Option(parser=_share, metavar="SHARE", help="The agreement to reach. By default, today's."),
    ] = None,
    model: Annotated[str, typer.Option(help="Ask this model in place of the agent's own.")] = "",
    step: Annotated[
        str, typer.Option(metavar="DEFINITION:ELEMENT", help="By default, each that the files are part of.")
    ] = "",
    limit: Annotated[int | None, typer.Option(help="The newest so many reviews. By default 100.")] = None,
    token_cap: Annotated[int | None, typer.Option(help="For each step. By default 500,000.")] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="Ask again where a version has answered.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON for each step.")] = False,
    url: UrlOption = None,
    token: TokenOption = None,
    workspace: WorkspaceOption = None,
) -> None:
    """Run an agent on reviewed cases: 0 if it reaches the threshold, 1 if not, 2 if that is unknown."""
    import msgspec

    from kirto.engine.documents import READERS

    files = [file for file in (files_in(paths) if paths else ()) if file[0].lower().endswith(tuple(READERS))]
    if not (files or step):
        fail("Give the changed agent, process or case files, or name a step with --step.", 2)
    definition, _, element = step.partition(":")
    named = {"definition": definition or None, "element": element or None, "model": model or None}
    target = target_of(url, token, workspace)
    started = _body(target.evaluate(files, **named, limit=limit, token_cap=token_cap, fresh=fresh))
    ids, verdicts = [each["id"] for each in started["results"]], []
    try:
        for id in ids:
            run = _finished(target, id)
            verdicts.append(verdict := verdict_of(run, threshold))
            wrong = _body(target.newly_wrong(id))["results"]
            if as_json:
                told = {**run, "verdict": VERDICTS[verdict].lower(), "newly_wrong": wrong}
                typer.echo(msgspec.json.Encoder(decimal_format="number").encode(told).decode())
            else:
                wanted = "today's agreement" if threshold is None else f"{float(100 * threshold):g}%"
                say(
                    *_lines(run, wrong),
                    f"{VERDICTS[verdict]}, against {wanted}. {target.url}/insights/evaluations/{id}",
                )
    except KeyboardInterrupt:
        for id in ids:
            target.cancel_evaluation(id)
        fail("The evaluation was stopped.", 2)
    raise typer.Exit(1 if 1 in verdicts else max(verdicts))


def verdict_of(run: Run, threshold: Fraction | None) -> int:
    """Cases that did not run could have gone either way, and leave it undecided if that matters."""
    draft, today = run["comparison"]["draft"], run["comparison"]["today"]
    unknown = run["progress"]["pending"] + run["progress"]["errors"]
    if not draft["reviewed"]:
        return 2
    if threshold is None:
        lead = draft["agreed"] - today["agreed"]
        return 0 if lead >= unknown else 1 if lead + unknown < 0 else 2
    needed = threshold * (draft["reviewed"] + unknown)
    return 0 if draft["agreed"] >= needed else 1 if draft["agreed"] + unknown < needed else 2


def _body(reply: Reply) -> dict[str, Any]:
    status, body = reply
    if status >= 300:
        fail(printable(str(body.get("detail"))), 2)
    return body


def _finished(target: Server | Database, id: int) -> Run:
    told = None
    while (run := _body(target.evaluation(id)))["status"] == "running":
        total, pending = run["progress"]["total"], run["progress"]["pending"]
        if (tenth := 10 * pending // total) != told:
            line = f"{run['name']}: {total - pending:,} of {total:,} cases, {run['tokens_used']:,} tokens"
            typer.echo(printable(line), err=True)
            told = tenth
        time.sleep(POLL_SECONDS)
    return run


def _lines(run: Run, wrong: list[dict[str, Any]]) -> Iterator[str]:
    """A build's log is out of erasure's reach, so it gets the names of fields and no values."""
    from audit.evaluations.wording import sentences

    heading, *rest = sentences(run)
    yield heading
    yield from (f"  {line}" for line in rest)
    if run["error"]:
        yield f"  The last error: {run['error'].partition(':')[0]}"
    names = [each["name"] for each in run["comparison"]["fields"]]
    for each in wrong[:MOST_LISTED]:
        # The path to a difference may go through keys that are a case's data.
        paths = [f"{one['name']}." for one in each["draft"]["differences"]]
        fields = [name for name in names if any(path.startswith(f"{name}.") for path in paths)]
        yield f"  Newly wrong in {each['case']}: {', '.join(fields) or each['draft']['outcome']}"
