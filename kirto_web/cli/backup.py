"""`kirto backup`, `kirto restore` and `kirto restored`."""

import os
import shutil
import sqlite3
import tarfile
import tempfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from kirto.engine.values.files import SHA256
from kirto.files.errors import Damaged, StoreUnavailable
from kirto.files.stores import FOLDER as FILES
from kirto.files.stores import Store, store_at
from kirto_web import boot

DATABASE, KEYS = "kirto.sqlite3", "keys"


def _refuse(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(2)


def _embedded_folder() -> Path:
    """Read here and not from the settings, because loading those would make new keys in the folder."""
    if os.environ.get("DATABASE_URL"):
        _refuse(
            "This command is for the embedded database. For PostgreSQL, see Backups in docs/operating.md."
        )
    return Path(os.environ.get("KIRTO_DATA_DIR") or ".kirto").expanduser().resolve()


def backup(file: Annotated[Path, typer.Argument(dir_okay=False, help="The .tar.gz to write.")]) -> None:
    """Write the embedded database, the keys and the files to one file. It is safe while the server runs."""
    folder = _embedded_folder()
    if not (folder / DATABASE).exists():
        _refuse(f"There is no database in {folder}. Set KIRTO_DATA_DIR to the server's data folder.")
    try:
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            copy, draft = Path(scratch, DATABASE), Path(scratch, "draft")
            with closing(sqlite3.connect(folder / DATABASE, timeout=30)) as live:
                live.execute("VACUUM INTO ?", [str(copy)])
            draft.touch(0o600)
            # The keys come second, so that they include any that signed what was copied.
            with tarfile.open(draft, "w:gz", compresslevel=6) as archive:
                archive.add(copy, DATABASE)
                archive.add(folder / KEYS, KEYS)
                _add_files(archive, copy, folder)
            with draft.open("rb") as written:
                os.fsync(written.fileno())
            draft.replace(file)
    except (OSError, sqlite3.Error, StoreUnavailable) as error:
        _refuse(f"The backup to {file} failed: {getattr(error, 'strerror', None) or error}")
    print(f"Wrote {file}. It holds the signing and encryption keys, so keep it as you would a password.")


def _store(folder: Path) -> Store:
    return store_at(os.environ.get("KIRTO_FILES_URL", ""), folder)


def _in_custody(database: Path) -> set[str]:
    """A database that has not been migrated yet has its files inside."""
    with closing(sqlite3.connect(database, timeout=30)) as db:
        known = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'files_custody'").fetchone()
        return {hash for (hash,) in db.execute("SELECT blob_id FROM files_custody")} if known else set()


def _add_files(archive: tarfile.TarFile, copy: Path, folder: Path) -> None:
    damaged = {}
    for hash in sorted(_in_custody(copy)):
        try:
            with _store(folder).open(hash) as content:
                member = tarfile.TarInfo(f"{FILES}/{hash}")
                member.size, member.mode = os.fstat(content.fileno()).st_size, 0o600
                archive.addfile(member, content)
        except Damaged as error:
            damaged[hash] = error
    # One that was erased meanwhile is not missed.
    for hash in sorted(damaged.keys() & _in_custody(folder / DATABASE)) if damaged else ():
        typer.echo(f"{damaged[hash]} It is not in the backup.", err=True)


def restore(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A backup.")]) -> None:
    """Restore a backup into an empty data folder. Outside calls wait until an operator releases them."""
    folder = _embedded_folder()
    if (folder / DATABASE).exists() or (folder / KEYS).exists() or (folder / FILES).exists():
        _refuse(
            f"{folder} already holds Kirto's data. Move it aside, or set KIRTO_DATA_DIR to an empty folder."
        )
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The database comes into place only once its calls are stopped, so no server can start on it before.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        _unpack(file, Path(scratch))
        os.environ["KIRTO_DATA_DIR"] = scratch
        restored()
        for part in (Path(scratch, name) for name in (FILES, KEYS, DATABASE)):
            if part.exists():
                part.rename(folder / part.name)
    print(f"Restored into {folder}.")


def _unpack(file: Path, folder: Path) -> None:
    (folder / KEYS).mkdir(mode=0o700)
    try:
        with tarfile.open(file, "r:gz") as archive:
            for member in archive:
                path = Path(member.name)
                if member.isfile() and (member.name == DATABASE or path.parent == Path(KEYS)):
                    (folder / path).touch(0o600)
                    with archive.extractfile(member) as source, (folder / path).open("wb") as target:  # type: ignore[union-attr]
                        shutil.copyfileobj(source, target)
                elif member.isfile() and path.parent == Path(FILES) and SHA256.fullmatch(path.name):
                    with archive.extractfile(member) as source, tempfile.TemporaryFile(dir=folder) as spool:  # type: ignore[union-attr]
                        shutil.copyfileobj(source, spool)
                        spool.seek(0)
                        _store(folder).put(path.name, spool)
    except StoreUnavailable as error:
        _refuse(str(error))
    except (OSError, EOFError, tarfile.TarError, zlib.error) as error:
        _refuse(f"{file} is not a whole backup made by `kirto backup`: {error}")
    if not ((folder / DATABASE).exists() and (folder / KEYS / "master.key").exists()):
        _refuse(f"{file} is not a backup made by `kirto backup`: it lacks the database or the keys.")


def restored() -> None:
    """After restoring PostgreSQL yourself, and before any worker starts: hold outside calls."""
    boot.prepare()
    from django.db import connection

    from cases.operations.restore import stop_after_restore

    doubtful = stop_after_restore()
    connection.close()
    print("Outside calls are stopped until an operator releases them.")
    if doubtful:
        print(
            f"Open calls that may have been made since the backup, now OUTCOME_UNKNOWN incidents: {doubtful}."
        )


def register(app: typer.Typer) -> None:
    for command in (backup, restore, restored):
        app.command()(command)
