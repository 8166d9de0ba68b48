"""Random invoices on a real server. What reports say is worked out again from the cases' exports alone."""

import math
from collections import defaultdict
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from random import Random
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from kirto.engine.entries import CaseEnded, VariablesSet
from kirto.engine.inputs import CompleteTask
from kirto.engine.values import dumps, loads
from kirto.ledger.export import read_export
from kirto.record.reading import steps_in
from tests.support.fields import INVOICE, as_case, as_process

FIELDS = [*INVOICE, {"name": "seen", "value": "=seen", "type": "dateTime"}]
SUPPLIERS = ["Globex", "GLOBEX", "Müller", "Muller", "a\0b", "=1+1", "12", None]
ZONE = ZoneInfo("Pacific/Auckland")


def some_values(random):
    digits = random.choice([3, 6, 25])
    amount = Decimal(f"{random.randrange(-(10**digits) // 9, 10**digits)}E-{random.randrange(4)}")
    month = f"2030-{random.randint(3, 5):02}"
    return {
        "supplier": random.choice(SUPPLIERS),
        "amount": random.choice([amount] * 8 + [None, "unknown"]),
        "currency": random.choice(["EUR", "EUR", "USD", None]),
        "due": random.choice([f"{month}-01", f"{month}-30", "soon", None]),
        "seen": random.choice([f"{month}-30T{random.randrange(24):02}:59:59.999999Z", None]),
    }


def post(client, path, **body):
    reply = client.post(path, content=dumps(body), headers={"Content-Type": "application/json"})
    assert reply.is_success, reply.text
    return reply.json()


def run_case(random, server, people, key):
    values = some_values(random) | {"allowed": random.choice(["PT0.001S", "P1D", None])}
    id = post(server.api, "/cases", definition=key, variables=values)["id"]
    answers = [{"approved": False}, {}, {"approved": True}, {"approved": True}]
    for _ in range(random.choice([0, 1, 2, 2, 2])):
        (task,) = server.api.get("/tasks", params={"case": id}).json()["results"]
        changes = dict(random.sample(sorted(some_values(random).items()), 1))
        changes |= random.choice(answers)
        if changes.get("approved") is False:
            # Kirto refuses a yes that would erase a no.
            del answers[2:]
        post(random.choice(people), f"/tasks/{task['id']}/complete", variables=changes)
    if random.random() < 0.2:
        server.api.post(f"/cases/{id}/cancel", json={"why": "Sent twice"})
    return id


def from_export(id, content):
    steps = steps_in(read_export(content).links)
    case = SimpleNamespace(id=id, values={}, answers=[], status="running", took=None, started=steps[0][0].at)
    for input, entries in steps:
        if isinstance(input, CompleteTask) and "approved" in input.variables:
            case.answers.append((input.by, input.variables["approved"]))
        for entry in entries:
            if isinstance(entry, VariablesSet) and entry.node == 0:
                case.values |= entry.values
            if isinstance(entry, CaseEnded):
                case.status, case.took = entry.status, (input.at - case.started).total_seconds()
    case.amount = case.values["amount"] if isinstance(case.values["amount"], Decimal) else None
    case.currency = None if case.amount is None else case.values["currency"]
    case.allowed = {"PT0.001S": 0.001, "P1D": 86400, None: None}[case.values["allowed"]]
    return case


def outcome(case):
    answered = case.status == "completed" and case.answers
    return ("approved" if case.answers[-1][1] else "rejected") if answered else case.status


def month_due(case):
    return case.values["due"][:8] + "01" if case.values["due"] not in (None, "soon") else None


def day_seen(case):
    return case.values["seen"] and str(datetime.fromisoformat(case.values["seen"]).astimezone(ZONE).date())


GROUPS = {
    "supplier": lambda case: [case.values["supplier"] and case.values["supplier"].lower()],
    "due": lambda case: [case.values["due"]],
    "due&per=month": lambda case: [month_due(case)],
    "seen&per=day": lambda case: [day_seen(case)],
    "case.started&per=year": lambda case: [str(date(case.started.astimezone(ZONE).year, 1, 1))],
    "case.outcome": lambda case: [outcome(case)],
    "case.approver": lambda case: {name for name, yes in case.answers if yes} or [None],
}
FILTERS = {
    "": lambda case: True,
    "field.amount.gte=50": lambda case: case.amount is not None and case.amount >= 50,
    "field.supplier=globex&field.supplier=12": lambda case: GROUPS["supplier"](case)[0] in ("globex", "12"),
    "outcome=approved": lambda case: outcome(case) == "approved",
}


def check_figures(row, cases, with_durations):
    amounts = [Fraction(case.amount) for case in cases if case.amount is not None]
    assert (row["count"], row["summed"]) == (len(cases), len(amounts))
    assert (None if row["sum"] is None else Fraction(row["sum"])) == (sum(amounts) if amounts else None)
    if amounts:
        assert float(row["mean"]) == pytest.approx(float(sum(amounts) / len(amounts)), rel=1e-13)
    judged = [case for case in cases if case.allowed and case.took is not None]
    assert row["met"] == sum(case.status == "completed" and case.took <= case.allowed for case in judged)
    assert row["missed"] == sum(case.took > case.allowed for case in judged)
    took = sorted(case.took for case in cases if case.status == "completed" and with_durations)
    assert (row["durations"] is None) == (not took)
    for percent in (50, 90, 95) if took else ():
        assert float(row["durations"][f"p{percent}"]) == took[math.ceil(len(took) * percent / 100) - 1]


def check_reports(server, seed, count, opened):
    """`opened` is how many rows of each report are followed to the case list."""
    random, key = Random(seed), f"agreeing{seed}"
    server.deploy((as_process, as_case)[seed % 2](FIELDS, key=key, dueIn="=allowed"))
    people = [server.user(name, "operator") for name in ("rita", "rolf")]
    ids = [run_case(random, server, people, key) for _ in range(count)]
    cases = [from_export(id, server.api.get(f"/cases/{id}/export").content) for id in ids]
    for group, groups_of in GROUPS.items():
        for where in ("", random.choice(list(FILTERS)[1:])):
            expected, totals, durations = defaultdict(list), defaultdict(list), random.random() < 0.5
            for case in filter(FILTERS[where], cases):
                totals[None, case.currency].append(case)
                for each in groups_of(case):
                    expected[each, case.currency].append(case)
            filters = f"definition={key}&{where}"
            asked = f"/reports?{filters}&group={group}&sum=amount&zone={ZONE}&durations={durations}"
            asked += random.choice(["", "&period=2020-01-01..2999-12-31"])
            report = loads(server.api.get(asked).raise_for_status().content)
            for rows, wanted in ((report["results"], expected), (report["totals"], totals)):
                found = [((row["group"] and row["group"].lower(), row["currency"]), row) for row in rows]
                assert sorted(map(repr, wanted)) == sorted(repr(name) for name, _ in found), asked
                for name, row in found:
                    check_figures(row, wanted[name], durations)
                for name, row in random.sample(found, min(opened, len(found))):
                    listed = server.api.get(f"/cases?{filters}&brief=true&limit=500&row={row['row']}").json()
                    assert sorted(each["id"] for each in listed["results"]) == sorted(
                        c.id for c in wanted[name]
                    )


def test_reports_agree_with_the_exported_records(server):
    check_reports(server, seed=0, count=20, opened=1)


@pytest.mark.long
def test_they_agree_on_postgresql_for_processes_and_cases(start_server, postgres):
    server = start_server(env={"DATABASE_URL": postgres.new_database()})
    for seed in (1, 2):
        check_reports(server, seed, count=50, opened=10)
