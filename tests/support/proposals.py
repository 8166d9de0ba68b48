"""A small process with a limit, and proposing files."""

from datetime import UTC, datetime

from django.core.files.uploadedfile import SimpleUploadedFile

from kirto.accounts import administration
from tests.support.bpmn import flows, model, tag, users


def limited(limit):
    ways = flows(f"start > check >[amount > {limit}] approve > paid", "check > paid")
    choice = tag("exclusiveGateway", "check", default="check-paid")
    return "p.bpmn", model(
        tag("startEvent", "start"), choice, users("approve"), tag("endEvent", "paid"), ways
    )


def deploy(client, *files, expect=202, **fields):
    uploads = [SimpleUploadedFile(*file) for file in files]
    reply = client.post("/api/v1/deployments", {"files": uploads, **fields}, "multipart")
    assert reply.status_code == expect, reply.content
    return reply.json()


def on_record(kind):
    changes = administration.since(datetime.min.replace(tzinfo=UTC))
    return [change for _, change in changes if change["kind"] == kind]
