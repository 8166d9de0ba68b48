from dataclasses import replace
from uuid import UUID

from django.conf import settings

from cases.jobs.registry import call_rule
from cases.outsiders.addresses import address_of
from kirto.connectors import Call, Failed
from kirto.engine import Case
from kirto.engine.entries import JobCreated
from kirto.engine.task_links import links_of

NO_ADDRESS = Failed("ADDRESS_NOT_SET", "A mail with a link needs the setting KIRTO_PUBLIC_URL.")


@call_rule
def _carry_link(call: Call, job: JobCreated, case: Case) -> Call:
    if job.type != "email:send" or call.refusal:
        return call
    link = next((each for each in links_of(case.state).issued.values() if each.job == job.id), None)
    if link is None:
        return call
    if not settings.KIRTO_PUBLIC_URL:
        return replace(call, refusal=NO_ADDRESS)
    return replace(call, link=address_of(UUID(case.state.id), link.number))
