"""A pipeline's commands against a server on PostgreSQL, and the controller who signs what they propose."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import button, region, serious_findings
from tests.support.diagrams import connection, process, request
from tests.support.far_ends import FarEnd
from tests.support.servers import until

RULES = """
access_rules:
  - {name: no-large-refunds, at: [http], condition: 'service == "bank" && body.amount > %d', action: deny}
budgets:
  - {calls: %d, per: day}
"""
SCENARIO = "name: Waits\nstart: pay\nsteps:\n  - expect: {waiting: [send]}\n"


@pytest.mark.long
def test_files_go_from_a_folder_through_sign_off_to_a_share_and_back(page, start_server, postgres, tmp_path):
    server, folder = start_server(env={"DATABASE_URL": postgres.new_database()}), tmp_path / "models"

    def kirto(*arguments):
        done = server.run("kirto", *arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def write(*files):
        for name, content in files:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def ask(method, path, client=server.api, **more):
        reply = client.request(
            method, path, params={"workspace": "finance", **more.pop("params", {})}, **more
        )
        assert reply.is_success, reply.text
        return reply.json()

    def propose(*flags):
        return re.search(
            r"Proposal (\d+) waits for a sign-off: (\S+)", kirto("deploy", folder, *remote, *flags)
        )

    kirto("workspaces", "add", "finance", "--sign-off", "--passing-scenarios")
    added = kirto("users", "add", "ann", "--workspace", "finance", "--role", "modeler", "--token")
    remote = "--url", server.url, "--token", added.splitlines()[-1]
    cleo = server.client(
        kirto("users", "add", "cleo", "--workspace", "finance", "--role", "modeler", "--token").split()[-1]
    )
    folder.mkdir()
    with FarEnd() as bank:
        kirto("env", "set", "BANK", bank.url, "--workspace", "finance")
        pay = process("pay", request("send", connection="bank"))
        write(pay, connection("bank", "${env.BANK}/v1"), ("limits.gate.yaml", RULES % (500, 100)))
        write((f"{pay[0]}.waits.scenario.yaml", SCENARIO))
        assert "1 passed, 0 failed" in kirto("deploy", folder, *remote, "--dry-run")
        ask("POST", f"/proposals/{propose()[1]}/approve", cleo, json={})
        kirto("pull", tmp_path / "pulled", *remote)
        assert all(
            (tmp_path / "pulled" / each.name).read_bytes() == each.read_bytes() for each in folder.iterdir()
        )

        write(
            ("limits.gate.yaml", RULES % (5000, 900)),
            (f"{pay[0]}.waits.scenario.yaml", f"{SCENARIO}# Read.\n"),
        )
        address = propose("--note", "Larger refunds for the sale")[2]
        page.goto(server.sign_in_url())
        page.wait_for_url(lambda url: "/signin" not in url)
        page.goto(server.url + re.sub(r"^\w+://[^/]+", "", address))
        expect(region(page, "Loosens control")).to_contain_text("is raised from 100 to 900")
        expect(region(page, "May loosen control")).to_contain_text("body.amount > 5000")
        expect(region(page, "Scenarios")).to_contain_text("Waits replaces the saved scenario")
        expect(region(page, "Changes to limits").locator("ins").first).to_be_visible()
        assert serious_findings(page) == []
        button(page, "Approve and publish").click()
        expect(region(page, "History")).to_contain_text("root signed it off")

        write(connection("bank", "${env.BANK}/v2"))
        ask("POST", f"/proposals/{propose('--share', 50)[1]}/approve", cleo, json={})
        for amount in (1, 2, 4, 8, 16, 32):
            ask("POST", "/cases", cleo, json={"definition": "pay", "variables": {"amount": amount}})
        until(lambda: len(ask("GET", "/cases", params={"state": "completed"})["results"]) == 6)
        sides = [
            ask("GET", "/recall", params={"kind": "connection", "key": "bank", "version": version})["summary"]
            for version in (1, 2)
        ]
        assert sides[1]["cases"] == sum(each.target.startswith("/v2") for each in bank.received)
        assert sum(int(total["sum"]) for side in sides for total in side["totals"]) == 63
        (share,) = ask("GET", "/shares")["results"]
        promotion = ask("POST", f"/shares/{share['id']}/promote", cleo, json={})
        assert promotion["authors"] == ["cleo", "ann"]
        ask("POST", f"/proposals/{promotion['id']}/approve", json={})
        assert ask("GET", "/shares")["results"][0]["status"] == "promoted"
