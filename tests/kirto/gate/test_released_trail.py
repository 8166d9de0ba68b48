import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.support.servers import Kirto

KEPT = Path(__file__).parents[2] / "formats/1/embedded"


def test_a_released_trail_can_be_searched_and_summed_after_the_upgrade(tmp_path):
    file = tmp_path / "data/kirto.sqlite3"
    shutil.copytree(KEPT / "keys", tmp_path / "data/keys")
    file.write_bytes(gzip.decompress((KEPT / "kirto.sqlite3.gz").read_bytes()))
    # That release recorded a cost only for a model with a price, and the kept calls had none.
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("DROP TRIGGER ledger_link_update")
        priced = database.execute(
            """UPDATE ledger_link SET body = CAST(replace(body, '"cost":null', '"cost":"0.0125"') AS BLOB)"""
            """ WHERE instr(body, '"cost":null') AND chain IN (SELECT chain FROM gate_trailentry)"""
        ).rowcount
    assert Kirto(tmp_path).run("kirto", "migrate").returncode == 0

    records = [json.loads(line)["body"] for line in (KEPT / "trail.jsonl").read_text().splitlines()[:-1]]
    decided = {each["id"]: each for each in records if each["kind"] == "CallDecided"}
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT call, agent, target, cost FROM gate_trailentry").fetchall()
    assert {row[:3] for row in rows} == {(id, each["agent"], each["target"]) for id, each in decided.items()}
    assert sum(row[3] or 0 for row in rows) == priced * 12_500_000 > 0
