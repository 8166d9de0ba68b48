"""An empty SQLite database with every migration applied. Migrating takes seconds, so tests copy one."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from hashlib import sha256
from pathlib import Path

import django

ROOT = Path(__file__).parents[2]
PACKAGES = ("audit", "cases", "kirto", "modeler")


@cache
def _original():
    migrations = sorted(path for name in PACKAGES for path in (ROOT / name).glob("**/migrations/*.py"))
    digest = sha256(b"".join([django.__version__.encode(), *map(Path.read_bytes, migrations)])).hexdigest()
    kept = ROOT / ".pytest_cache" / f"migrated-{digest[:16]}.sqlite3"
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            env = {**os.environ, "KIRTO_DATA_DIR": folder, "DJANGO_SETTINGS_MODULE": "kirto_web.settings"}
            subprocess.run([sys.executable, "-m", "kirto_web", "migrate"], env=env, check=True, cwd=ROOT)
            with closing(sqlite3.connect(f"{folder}/kirto.sqlite3")) as database, database:
                # Each copy gets keys of its own.
                database.execute("DELETE FROM ledger_installation")
            os.replace(f"{folder}/kirto.sqlite3", kept)
    return kept


def copy_to(path):
    shutil.copyfile(_original(), path)


def provide(env):
    """For a server that is about to start with these settings, unless it has a database."""
    folder = Path(env["KIRTO_DATA_DIR"])
    if "DATABASE_URL" not in env and not folder.exists():
        folder.mkdir(mode=0o700, parents=True)
        copy_to(folder / "kirto.sqlite3")
