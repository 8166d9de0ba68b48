"""Who may fetch a case's file: whoever reads the case, or has a task or a leased job that shows the file."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from cases.access import readable_cases
from cases.inbox.detail import describe
from cases.inbox.models import Note
from cases.inbox.rights import Rights, open_to
from cases.jobs.external_workers import PREFIX
from cases.models import Job, Task
from cases.refusals import refusals
from cases.stepping.files import custody_of
from cases.stepping.transaction import reading
from kirto.accounts.models import User
from kirto.api.policy import Ability, may
from kirto.engine.entries import JobCreated
from kirto.engine.state import Variables
from kirto.engine.values.files import File, files_in


def names_for(user: User, case: UUID, sha256: str) -> list[str]:
    """The names under which the user may have these bytes. There are none if they may not."""
    names = list(custody_of(case).filter(blob=sha256).order_by("pk").values_list("name", flat=True))
    if not names or readable_cases(user).filter(id=case).exists():
        return names
    notes = Note.objects.filter(task__case=case, sha256=sha256).select_related("task")
    if attached := [note.text for note in notes if Rights(note.task).may_take_part(user)]:
        return attached
    # Under another name it is a value that was typed before the case had the bytes.
    shown = (file.name for file in _shown(user, case) if file.sha256 == sha256)
    return next(([name] for name in shown if name in names), [])


def _shown(user: User, case: UUID) -> Iterator[File]:
    own = Task.objects.filter(open_to(user) | Q(completed_by=user.username), case=case)
    for task in own.select_related("case"):
        yield from files_in(describe(task, user) | {"form": None})
    if may(user, Ability.WORK_ON_JOBS):
        yield from _of_leased_jobs(user, case)


def _of_leased_jobs(user: User, case: UUID) -> list[File]:
    jobs = Job.objects.filter(case=case, state="lent", type__startswith=PREFIX)
    if user.topics:
        jobs = jobs.filter(type__in=[PREFIX + topic for topic in user.topics])
    if not (waits := list(jobs.values_list("wait", flat=True))):
        return []
    with refusals(), reading(case) as read:
        state = read.state
        leased = [job for job in map(state.waits.get, waits) if isinstance(job, JobCreated)]
        return files_in([(job.inputs, dict(Variables(state, state.nodes[job.node]))) for job in leased])
