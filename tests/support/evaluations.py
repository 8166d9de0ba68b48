"""Reviewed invoices, and a second model that plays a draft of their agent."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.reviews import Desk, reader, reply

PROMPT = "Read invoice ${n}."


def number_in(request):
    return int(re.search(r"Read invoice (\d+)", request.body.decode())[1])


def reads(wrong=(), model="small-2030"):
    """Invoice `n` is for `n` hundred."""
    return lambda request: reply(1 if (n := number_in(request)) in wrong else 100 * n, model=model)


class Bench(Desk):
    def __init__(self, runtime, model, other):
        super().__init__(runtime, model)
        self.other = other

    def invoice(self, n, wrong=False, **variables):
        return self.start(reply(7 if wrong else 100 * n), n=n, **variables)

    def reviewed(self, *numbers, wrong=(), **variables):
        cases = [self.invoice(n, n in wrong, **variables) for n in numbers]
        for n, case in zip(numbers, cases, strict=True):
            self.complete(case, amount=100 * n)
        return cases

    def draft(self, **settings):
        return reader(self.other.url, **{"model": "small", **settings})

    def begin(self, *files, expect=202, **fields):
        self.runtime.client.force_authenticate(self.runtime.admin)
        uploads = [SimpleUploadedFile(*file) for file in files or [self.draft()]]
        answer = self.runtime.client.post("/api/v1/evaluations", {"files": uploads, **fields}, "multipart")
        assert answer.status_code == expect, answer.content
        return answer.json()["results"][0]["id"] if expect == 202 else answer.json()["detail"]

    def evaluate(self, *files, **fields):
        id = self.begin(*files, **fields)
        self.runtime.work()
        return self.report(id)

    def report(self, id):
        self.runtime.client.force_authenticate(self.runtime.admin)
        return self.runtime.client.get(f"/api/v1/evaluations/{id}").json()

    def cases(self, id, change="newly_wrong"):
        return self.runtime.get(f"evaluations/{id}/cases?change={change}")["results"]

    def shadowed(self, n, **options):
        case = self.invoice(n, **options)
        self.runtime.wait(seconds=3)
        return case


def agreed(run):
    return [(side["agreed"], side["reviewed"]) for side in map(run["comparison"].get, ("today", "draft"))]
