"""`kirto deploy`."""

import shlex
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from kirto.workspaces import DEFAULT
from kirto_web.workspace_option import prepare_in

DEFAULT_URL = "http://127.0.0.1:8000"


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(status)


def _files(paths: list[Path]) -> list[tuple[str, bytes]]:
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


def _to_server(
    files: list[tuple[str, bytes]],
    note: str,
    replaces: list[str],
    retires: list[str],
    url: str,
    token: str,
    workspace: str | None,
) -> tuple[int, dict[str, Any]]:
    import httpx2

    try:
        reply = httpx2.post(
            f"{url.rstrip('/')}/api/v1/deployments",
            headers={"Authorization": f"Bearer {token}"},
            params={"workspace": workspace} if workspace else {},
            files=[("files", file) for file in files],
            data={"note": note, "replaces": replaces, "retires": retires},
            timeout=120,
        )
        return reply.status_code, reply.json()
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        _fail(f"No Kirto server answered at {url}: {error}", 2)


def _to_database(
    files: list[tuple[str, bytes]], note: str, replaces: list[str], retires: list[str], workspace: str
) -> tuple[int, dict[str, Any]]:
    import msgspec

    prepare_in(workspace)
    from modeler.api.deployments import DeploymentSerializer
    from modeler.publishing import NotPublished, publish
    from modeler.retiring import reference_in

    try:
        references = [reference_in(name) for name in retires]
    except ValueError as error:
        _fail(str(error), 2)
    try:
        return 201, DeploymentSerializer(publish(files, None, note, (), replaces, references)).data
    except NotPublished as refusal:
        return 400, {"detail": str(refusal), "problems": msgspec.to_builtins(refusal.problems)}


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
) -> None:
    """Publish files, all or nothing. With no --url or --token, to the server that uses KIRTO_DATA_DIR."""
    files = _files(paths)
    if url and not token:
        _fail("Give an API token with --token or KIRTO_TOKEN. `kirto users add --token` makes one.", 2)
    if token:
        status, body = _to_server(
            files, note, replaces or [], retires or [], url or DEFAULT_URL, token, workspace
        )
    else:
        status, body = _to_database(files, note, replaces or [], retires or [], workspace or DEFAULT)
    for problem in body.get("problems", ()):
        place = f"{problem['file']}:{problem['line']}" if problem["line"] else problem["file"]
        element = f" [{problem['element']}]" if problem["element"] else ""
        typer.echo(f"{place}: {problem['severity']}{element}: {problem['message']}")
    for other in sorted({problem.get("replaces") for problem in body.get("problems", ())} - {None}):
        typer.echo(f"To replace {other}, add --replaces {shlex.quote(other)}")
    if status != 201:
        _fail(
            "Nothing was published." if "problems" in body else str(body.get("detail")),
            1 if status == 400 else 2,
        )
    published = [each for each in body["definitions"] if each["kind"] != "namespace"]
    for definition in published:
        typer.echo(f"{definition['kind']} {definition['key']}: version {definition['version']}")
    for name in retires or ():
        typer.echo(f"{name.replace(':', ' ', 1)}: retired")
    if not (published or retires):
        typer.echo("Everything is published already.")


def register(app: typer.Typer) -> None:
    app.command()(deploy)
