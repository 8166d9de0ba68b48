from uuid import UUID

from cases.erasure import erases
from cases.inbox.models import Note, Reminded, Seen
from cases.models import Candidate, Task


@erases(Task, Candidate, Note, Seen, Reminded)
def _erase_tasks(case: UUID) -> None:
    """Names and notes go, and so does who read or was told of each task."""
    for model in (Candidate, Note, Seen, Reminded):
        model.objects.filter(task__case=case).delete()
    Task.objects.filter(case=case).update(
        name="", title=None, assignee=None, completed_by=None, completed_for=None
    )
