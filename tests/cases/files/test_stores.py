"""Real stores under real servers, starting from databases of the first release with a file attached."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.support.diagrams import process
from tests.support.files import PDF, value_of
from tests.support.servers import S3, Kirto

KEPT = Path(__file__).parents[2] / "formats/1"
HASH = value_of(PDF)["sha256"]
ATTACH = (
    'INSERT INTO inbox_note (task_id, kind, "by", at, text, size, sha256, content)'
    f" SELECT id, 'file', 'root', created_at, 'Reçu.pdf', {len(PDF)}, '{HASH}', %s FROM cases_task"
    " WHERE status = 'open'"
)


@pytest.mark.long
def test_attachments_move_to_the_folder_and_a_backup_takes_them_along(tmp_path):
    old, new, newer = (Kirto(tmp_path / name) for name in ("old", "new", "newer"))
    shutil.copytree(KEPT / "embedded/keys", old.folder / "data/keys")
    database = old.folder / "data/kirto.sqlite3"
    database.write_bytes(gzip.decompress((KEPT / "embedded/kirto.sqlite3.gz").read_bytes()))
    with closing(sqlite3.connect(database)) as db, db:
        assert db.execute(ATTACH % "?", [PDF]).rowcount
    for source, target in ((old, new), (new, newer)):
        for server, verb in ((source, "backup"), (target, "restore")):
            ran = server.run("kirto", verb, tmp_path / "backup.tar.gz")
            assert ran.returncode == 0, ran.stderr
        assert (target.folder / "data/files" / HASH[:2] / HASH).read_bytes() == PDF
        assert PDF not in (target.folder / "data/kirto.sqlite3").read_bytes()
    with tarfile.open(tmp_path / "backup.tar.gz") as archive:
        assert archive.extractfile(f"files/{HASH}").read() == PDF


@pytest.mark.long
def test_a_bucket_under_postgresql(tmp_path, postgres):
    s3, url = S3(tmp_path).start(), postgres.new_database()
    shutil.copytree(KEPT / "postgresql/keys", tmp_path / "data/keys")
    dump = gzip.decompress((KEPT / "postgresql/dump.sql.gz").read_bytes())
    subprocess.run([postgres.bin / "psql", "-q", url], input=dump, check=True, capture_output=True)
    with psycopg.connect(url) as db:
        (case,) = db.execute("SELECT case_id FROM cases_task WHERE status = 'open'").fetchone()
        db.execute(ATTACH, [PDF])
    server = Kirto(tmp_path, env={"DATABASE_URL": url, "KIRTO_MAX_FILE_MB": "1", **s3.env})
    try:
        server.start().adopt("root", json.loads((KEPT / "postgresql/cases.json").read_text())["token"])
        server.deploy(process("short"))
        path, kept = f"/cases/{case}/files/{HASH}", s3.bucket / "files" / HASH
        assert server.api.get(path).content == kept.read_bytes() == PDF
        assert not (tmp_path / "data/files").exists()
        refused = server.api.post("/files", files={"file": ("big.pdf", bytes(2**20 + 1))})
        assert refused.status_code == 413 and "up to 1 MB" in refused.json()["detail"]

        erasures_race_with_cases_that_take_the_same_bytes(server, s3)

        kept.write_bytes(PDF.replace(b"1041", b"1042"))
        assert server.api.get(path).status_code == 409
        s3.kill()
        for reply in (server.api.get(path), server.api.post("/files", files={"file": ("a.pdf", PDF)})):
            assert reply.status_code == 503 and "bucket" in reply.json()["detail"]
    finally:
        server.close()
        s3.kill()


def erasures_race_with_cases_that_take_the_same_bytes(server, s3):
    content = b"The same terms and conditions"

    def one_after_another(_):
        for _ in range(4):
            file = server.api.post("/files", files={"file": ("terms.txt", content)}).json()
            case = server.start_case("short", {"terms": file})
            assert server.api.get(f"/cases/{case}/files/{file['sha256']}").content == content
            server.api.post(f"/cases/{case}/erase", json={"why": "Asked to"}).raise_for_status()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(one_after_another, range(3)))
    assert [path.name for path in (s3.bucket / "files").iterdir()] == [HASH]
