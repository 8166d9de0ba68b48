"""`kirto deploy`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from kirto_web.cli.targets import (
    Database,
    Files,
    Server,
    TokenOption,
    UrlOption,
    WorkspaceOption,
    fail,
    say,
    target_of,
)


def files_in(paths: list[Path]) -> Files:
    from kirto.engine.documents import suffix_of
    from kirto.engine.scenarios.files import model_file_of
    from kirto.gate import rule_files

    rule_files.register()
    found = [
        file
        for path in paths
        for file in (sorted(path.rglob("[!.]*")) if path.is_dir() else [path])
        if file == path or ((suffix_of(file.name) or model_file_of(file.name)) and file.is_file())
    ]
    if not found:
        fail("There is no model file in " + ", ".join(map(str, paths)), 2)
    return [(file.name, file.read_bytes()) for file in found]


def deploy(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Model files, or folders to search.")],
    url: UrlOption = None,
    token: TokenOption = None,
    note: Annotated[str, typer.Option(help="Why this version.")] = "",
    replaces: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A published file whose ids these files take. Repeat for more."),
    ] = None,
    retires: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND:ID", help="A published definition to retire with it. Repeat for more."),
    ] = None,
    workspace: WorkspaceOption = None,
    share: Annotated[
        int | None,
        typer.Option(
            metavar="PERCENT", min=1, max=99, help="Try the new versions on this share of new cases."
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what a proposal would say, and change nothing.")
    ] = False,
    emergency: Annotated[
        str | None, typer.Option(metavar="REASON", help="With an admin's token: publish with no sign-off.")
    ] = None,
) -> None:
    """Publish files, all or nothing. With no --url or --token, to the server that uses KIRTO_DATA_DIR."""
    files = files_in(paths)
    if emergency is not None and not (token and emergency.strip() and not dry_run):
        fail("--emergency takes a reason and an admin's --token, and cannot go with --dry-run.", 2)
    target = target_of(url, token, workspace)
    status, body = target.deploy(
        files, note=note, replaces=replaces or [], retires=retires or [], dry_run=dry_run, share=share
    )
    for problem in body.get("problems", ()):
        place = f"{problem['file']}:{problem['line']}" if problem["line"] else problem["file"]
        element = f" [{problem['element']}]" if problem["element"] else ""
        typer.echo(f"{place}: {problem['severity']}{element}: {problem['message']}")
    for other in sorted({problem.get("replaces") for problem in body.get("problems", ())} - {None}):
        typer.echo(f"To replace {other}, add --replaces {shlex.quote(other)}")
    if status >= 300:
        fail(
            "Nothing was published." if "problems" in body else str(body.get("detail")),
            1 if status == 400 else 2,
        )
    if status == 200:
        say(*body["lines"], *(f"Fails: {each}" for each in body["failures"]))
        typer.echo("This was a dry run. Nothing was published or proposed.")
        raise typer.Exit(1 if body["failures"] else 0)
    if status == 202:
        _proposed(target, body, emergency)
        return
    published = [each for each in body["definitions"] if each["kind"] != "namespace"]
    shared = f", on {share}% of new cases" if share else ""
    for definition in published:
        typer.echo(f"{definition['kind']} {definition['key']}: version {definition['version']}{shared}")
    for name in retires or ():
        typer.echo(f"{name.replace(':', ' ', 1)}: retired")
    say(*(f"{name}: saved" for name in body["scenarios"]))
    if not (published or retires or body["scenarios"]):
        typer.echo("Everything is published already.")


def _proposed(target: Server | Database, proposal: dict[str, Any], emergency: str | None) -> None:
    runs = [*proposal["scenarios"], *proposal["brought"]]
    failures = [f"Fails: {each['name']}: {each['failure']}" for each in runs if each["failure"]]
    say(*(f"warning: {each}" for each in proposal["summary"]["warnings"]), *proposal["lines"], *failures)
    page = f"{target.url}{proposal['page']}"
    if emergency and isinstance(target, Server):
        status, body = target.publish_in_emergency(proposal["id"], emergency)
        if status != 200:
            fail(f"{body.get('detail')} Proposal {proposal['id']} was not published: {page}", 2)
        typer.echo(f"Published with no sign-off. Proposal {proposal['id']} waits for a review: {page}")
    else:
        typer.echo(f"Nothing is published yet. Proposal {proposal['id']} waits for a sign-off: {page}")


def register(app: typer.Typer) -> None:
    app.command()(deploy)
