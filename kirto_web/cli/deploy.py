"""`kirto deploy`."""

import shlex
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from kirto.workspaces import DEFAULT
from kirto_web.terminal import printable
from kirto_web.workspace_option import prepare_in

DEFAULT_URL = "http://127.0.0.1:8000"

Files = list[tuple[str, bytes]]
Reply = tuple[int, dict[str, Any]]


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)


def _files(paths: list[Path]) -> Files:
    from kirto.engine.documents import suffix_of

    found = [
        file
        for path in paths
        for file in (sorted(path.rglob("[!.]*")) if path.is_dir() else [path])
        if file == path or (suffix_of(file.name) and file.is_file())
    ]
    if not found:
        _fail("There is no model file in " + ", ".join(map(str, paths)), 2)
    return [(file.name, file.read_bytes()) for file in found]


class _Server:
    def __init__(self, url: str, token: str, workspace: str | None) -> None:
        self.url, self.token, self.workspace = url.rstrip("/"), token, workspace

    def deploy(self, files: Files, **fields: Any) -> Reply:
        return self._post("deployments", files=[("files", file) for file in files], data=fields)

    def publish_in_emergency(self, proposal: int, reason: str) -> Reply:
        return self._post(f"proposals/{proposal}/emergency", json={"reason": reason})

    def _post(self, path: str, **content: Any) -> Reply:
        import httpx2

        try:
            reply = httpx2.post(
                f"{self.url}/api/v1/{path}",
                headers={"Authorization": f"Bearer {self.token}"},
                params={"workspace": self.workspace} if self.workspace else {},
                timeout=120,
                **content,
            )
            return reply.status_code, reply.json()
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
            _fail(f"No Kirto server answered at {self.url}: {error}", 2)


class _Database:
    def __init__(self, workspace: str) -> None:
        prepare_in(workspace)
        from django.conf import settings

        self.url = settings.KIRTO_PUBLIC_URL

    def deploy(self, files: Files, **fields: Any) -> Reply:
        import msgspec

        from kirto.api.problems import Problem
        from modeler.api.deployments import published

        try:
            reply = published(files, None, None, **fields)
        except Problem as refusal:
            if not refusal.extra:
                _fail(str(refusal), 2)
            return refusal.status_code, {"detail": str(refusal), **msgspec.to_builtins(refusal.extra)}
        return reply.status_code, reply.data


def deploy(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Model files, or folders to search.")],
    url: Annotated[str | None, typer.Option(envvar="KIRTO_URL", help="The server's address.")] = None,
    token: Annotated[str | None, typer.Option(envvar="KIRTO_TOKEN", help="A modeler's API token.")] = None,
    note: Annotated[str, typer.Option(help="Why this version.")] = "",
    replaces: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE", help="A published file whose ids these files take. Repeat for more."),
    ] = None,
    retires: Annotated[
        list[str] | None,
        typer.Option(metavar="KIND:ID", help="A published definition to retire with it. Repeat for more."),
    ] = None,
    workspace: Annotated[
        str | None, typer.Option(envvar="KIRTO_WORKSPACE", help="By default the token's, or else `default`.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what a proposal would say, and change nothing.")
    ] = False,
    emergency: Annotated[
        str | None, typer.Option(metavar="REASON", help="With an admin's token: publish with no sign-off.")
    ] = None,
) -> None:
    """Publish files, all or nothing. With no --url or --token, to the server that uses KIRTO_DATA_DIR."""
    files = _files(paths)
    if url and not token:
        _fail("Give an API token with --token or KIRTO_TOKEN. `kirto users add --token` makes one.", 2)
    if emergency is not None and not (token and emergency.strip() and not dry_run):
        _fail("--emergency takes a reason and an admin's --token, and cannot go with --dry-run.", 2)
    target = _Server(url or DEFAULT_URL, token, workspace) if token else _Database(workspace or DEFAULT)
    status, body = target.deploy(
        files, note=note, replaces=replaces or [], retires=retires or [], dry_run=dry_run
    )
    for problem in body.get("problems", ()):
        place = f"{problem['file']}:{problem['line']}" if problem["line"] else problem["file"]
        element = f" [{problem['element']}]" if problem["element"] else ""
        typer.echo(f"{place}: {problem['severity']}{element}: {problem['message']}")
    for other in sorted({problem.get("replaces") for problem in body.get("problems", ())} - {None}):
        typer.echo(f"To replace {other}, add --replaces {shlex.quote(other)}")
    if status >= 300:
        _fail(
            "Nothing was published." if "problems" in body else str(body.get("detail")),
            1 if status == 400 else 2,
        )
    if status == 200:
        _say(*body["lines"], *(f"Fails: {each}" for each in body["failures"]))
        typer.echo("This was a dry run. Nothing was published or proposed.")
        raise typer.Exit(1 if body["failures"] else 0)
    if status == 202:
        _proposed(target, body, emergency)
        return
    published = [each for each in body["definitions"] if each["kind"] != "namespace"]
    for definition in published:
        typer.echo(f"{definition['kind']} {definition['key']}: version {definition['version']}")
    for name in retires or ():
        typer.echo(f"{name.replace(':', ' ', 1)}: retired")
    if not (published or retires):
        typer.echo("Everything is published already.")


def _say(*lines: str) -> None:
    for line in lines:
        typer.echo(printable(line))


def _proposed(target: _Server | _Database, proposal: dict[str, Any], emergency: str | None) -> None:
    failures = [
        f"Fails: {each['name']}: {each['failure']}" for each in proposal["scenarios"] if each["failure"]
    ]
    _say(*(f"warning: {each}" for each in proposal["summary"]["warnings"]), *proposal["lines"], *failures)
    page = f"{target.url}{proposal['page']}"
    if emergency and isinstance(target, _Server):
        status, body = target.publish_in_emergency(proposal["id"], emergency)
        if status != 200:
            _fail(f"{body.get('detail')} Proposal {proposal['id']} was not published: {page}", 2)
        typer.echo(f"Published with no sign-off. Proposal {proposal['id']} waits for a review: {page}")
    else:
        typer.echo(f"Nothing is published yet. Proposal {proposal['id']} waits for a sign-off: {page}")


def register(app: typer.Typer) -> None:
    app.command()(deploy)
