"""`kirto pull`."""

from base64 import b64decode
from hashlib import sha256
from pathlib import Path
from typing import Annotated

import typer

from kirto_web.cli.targets import TokenOption, UrlOption, WorkspaceOption, fail, say, target_of

# What the last pull wrote, as `sha256sum` lists files. It tells a person's own work from an older version.
WRITTEN = ".kirto-pull"


def _digest(content: bytes) -> str:
    return sha256(content).hexdigest()


def _written_before(folder: Path) -> dict[str, str]:
    listing = folder / WRITTEN
    lines = listing.read_text(encoding="utf-8").splitlines() if listing.exists() else []
    return {path: digest for digest, _, path in (line.partition("  ") for line in lines) if path}


def _write(folder: Path, files: dict[str, bytes], force: bool) -> list[str]:
    """Says what it changed. It changes nothing if that would lose an edit."""
    before, found = _written_before(folder), dict[str, str]()
    for path in sorted({*before, *files}):
        if not (folder / path).resolve().is_relative_to(folder.resolve()):
            fail(f"Nothing was written, because {path} would lie outside {folder}.", 2)
        if (folder / path).exists():
            found[path] = _digest((folder / path).read_bytes())
    wanted = {path: _digest(content) for path, content in files.items()}
    edited = [path for path, digest in found.items() if digest not in (before.get(path), wanted.get(path))]
    if edited and not force:
        say(*(f"{path} has changes of its own." for path in edited))
        fail("Nothing was written. Deploy them first, or add --force to replace them.", 1)
    # Removing comes first, since a name may have changed only in its capitals.
    removed = [path for path in found if path not in files]
    for path in removed:
        (folder / path).unlink()
    written = [path for path in files if found.get(path) != wanted[path] or not (folder / path).exists()]
    folder.mkdir(parents=True, exist_ok=True)
    for path in written:
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(files[path])
    (folder / WRITTEN).write_bytes("".join(f"{digest}  {path}\n" for path, digest in wanted.items()).encode())
    return [*(f"Removed {path}" for path in removed), *(f"Wrote {path}" for path in written)]


def pull(
    folder: Annotated[Path, typer.Argument(file_okay=False, help="It is made if need be.")] = Path(),
    url: UrlOption = None,
    token: TokenOption = None,
    workspace: WorkspaceOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that were edited there.")] = False,
) -> None:
    """Write the published files and their scenarios to a folder that `kirto deploy` takes back."""
    status, body = target_of(url, token, workspace).pull()
    if status != 200:
        fail(str(body.get("detail")), 2)
    try:
        changes = _write(folder, {path: b64decode(text) for path, text in body["files"].items()}, force)
    except (OSError, UnicodeError) as error:
        fail(f"{folder} could not be brought up to date: {error}", 2)
    say(*changes or ["The folder is up to date."], *body["findings"])
    if body["findings"]:
        raise typer.Exit(1)


def register(app: typer.Typer) -> None:
    app.command()(pull)
