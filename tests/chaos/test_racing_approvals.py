"""Approvals that race on PostgreSQL: of one proposal, and of two on the same base."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.diagrams import connection
from tests.support.proposals import limited


@pytest.mark.long
def test_of_racing_approvals_exactly_one_publishes(start_server, production):
    server = start_server(env=production)
    server.deploy(limited(200))
    ann, signers = (
        server.api,
        tuple(
            server.client(
                server.run("kirto", "users", "add", name, "--role=modeler", "--token").stdout.split()[-1]
            )
            for name in ("bob", "cy")
        ),
    )
    server.api.patch("/workspaces/default", json={"sign_off": True}).raise_for_status()
    for turn in range(1, 4):
        files = limited(200 + turn), connection("bank", f"http://127.0.0.1:{turn}")
        ids = [ann.post("/deployments", files=[("files", file)]).json()["id"] for file in files]
        with ThreadPoolExecutor(4) as pool:
            replies = [pool.submit(each.post, f"/proposals/{id}/approve") for id in ids for each in signers]
        assert sorted(reply.result().status_code for reply in replies) == [200, 409, 409, 409]
        assert sorted(ann.get(f"/proposals/{id}").json()["status"] for id in ids) == ["approved", "void"]
        assert sum(each["version"] for each in ann.get("/definitions").json()["results"]) == 1 + turn
    assert server.api.get("/administration/check").json()["verified"]
