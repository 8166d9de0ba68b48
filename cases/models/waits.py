"""One row for each thing that a case waits for. `wait` is its number in the case's state."""

from django.db import models

from cases.models.cases import OfCase
from kirto.database.text import AnyText
from kirto.workspaces.rows import Scoped


class Waiting(OfCase):
    id = models.UUIDField(primary_key=True)
    wait = models.IntegerField()
    element = AnyText()
    created_at = models.DateTimeField()

    class Meta:
        abstract = True


class Task(Waiting):
    """Work for a person. Unlike the other waits, its row stays once it is closed."""

    STATUSES = ("open", "completed", "withdrawn")

    name = AnyText()
    # What its model's title gives, which may hold the case's data.
    title = AnyText(null=True)
    purpose = models.CharField(max_length=20)
    status = models.CharField(max_length=10, choices=[(status, status) for status in STATUSES])
    assignee = AnyText(null=True)
    # With no assignee and no candidate in the model, the task names nobody.
    has_candidates = models.BooleanField()
    # The assignee has it only as one of its candidates, and loses it with that standing.
    from_pool = models.BooleanField(db_default=False)
    # Nobody can do it, and an incident says so.
    has_incident = models.BooleanField(db_default=False)
    # The link since which nobody has looked at who can do it; see `cases.inbox.eligibility`.
    review_due = models.BigIntegerField(null=True, db_default=0)
    # The semantics by whose rules the record says who may do it.
    semantics = models.SmallIntegerField(db_default=1)
    form = AnyText(null=True)
    due = models.DateTimeField(null=True)
    # From when `due` is at risk.
    at_risk = models.DateTimeField(null=True)
    escalated_at = models.DateTimeField(null=True)
    priority = models.IntegerField()
    delivered_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)
    completed_by = AnyText(null=True)
    # Whom `completed_by` stood in for.
    completed_for = AnyText(null=True)
    approved = models.BooleanField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["status", "created_at"]),
            models.Index(fields=["completed_by", "closed_at"]),
            models.Index(fields=["assignee"]),
            models.Index(
                fields=["created_at"],
                name="task_for_everyone",
                condition=models.Q(status="open", assignee=None, has_candidates=False),
            ),
            models.Index(
                fields=["created_at"], name="task_undelivered", condition=models.Q(delivered_at=None)
            ),
            models.Index(
                fields=["created_at"],
                name="task_unreviewed",
                condition=models.Q(status="open", review_due__isnull=False),
            ),
        ]


class Candidate(Scoped):
    """A user, group or role that may take a task, or a user whom `notBy` bars from it."""

    KINDS = ("user", "group", "role", "barred")

    task = models.ForeignKey(Task, models.CASCADE, related_name="candidates")
    kind = models.CharField(max_length=6, choices=[(kind, kind) for kind in KINDS])
    name = AnyText()

    class Meta:
        indexes = [models.Index(fields=["name", "kind"])]


class Job(Waiting):
    """An outside call.

    | State    | Means                                              | `wake_at`                    |
    | -------- | -------------------------------------------------- | ---------------------------- |
    | backlog  | its case has its share of calls under way          | none                         |
    | ready    | a worker may take it once it is `due`              | when the sweeper sends it    |
    | leased   | the worker `holder` is on it                       | when the lease ends          |
    | offered  | an outside worker may lease it once it is `due`    | none                         |
    | lent     | the outside worker `holder` is on it               | when the lease ends          |
    | stuck    | since `due`, someone must say whether it happened  | when it is next looked up    |
    | happened | it was abandoned, and known at `due` to be done    | none                         |

    A write that is leased, lent or in doubt when its element ends is *abandoned*, and keeps its row.
    """

    case = models.ForeignKey(
        "cases.Case", models.CASCADE, db_constraint=False, db_index=False, related_name="jobs"
    )
    type = AnyText()
    state = models.CharField(max_length=8)
    due = models.DateTimeField()
    wake_at = models.DateTimeField(null=True)
    holder = AnyText(db_default="")
    # Attempts that failed, and attempts whose worker was lost.
    failures = models.IntegerField(db_default=0)
    losses = models.IntegerField(db_default=0)
    # The attempt under way writes, and `repeatable` says whether it may be sent twice.
    writes = models.BooleanField(db_default=False)
    repeatable = models.BooleanField(db_default=False)
    # An earlier attempt may have taken effect.
    uncertain = models.BooleanField(db_default=False)
    last_error = AnyText(db_default="")
    # How each attempt of a write ended, one to a line.
    errors = AnyText(db_default="")
    held_by = AnyText(db_default="")
    # When it was first leased, and the job whose idempotency key it has carried since.
    sent_at = models.DateTimeField(null=True)
    key = models.IntegerField(null=True)
    # Where a write's latest attempt went, if its connection's address has a variable.
    address = AnyText(db_default="")
    # Set once it is abandoned: the digests by which another case finds it, or else empty.
    request = models.CharField(max_length=64, null=True)
    operation = models.CharField(max_length=64, db_default="")
    lookups = models.IntegerField(db_default=0)

    class Meta:
        indexes = [
            models.Index(fields=["case", "state", "wait"]),
            models.Index(fields=["wake_at"], name="job_wake", condition=models.Q(wake_at__isnull=False)),
            models.Index(fields=["type", "due"], name="job_offered", condition=models.Q(state="offered")),
            models.Index(fields=["request"], name="job_abandoned", condition=models.Q(request__isnull=False)),
        ]


class Timer(Waiting):
    due = models.DateTimeField()
    # When the sweeper next sends it to a worker.
    wake_at = models.DateTimeField(db_index=True)


class Subscription(Waiting):
    """`address` is a digest of the event, its name and its key; `fallback` uses the business key instead."""

    address = models.CharField(max_length=64, db_index=True)
    fallback = models.CharField(max_length=64, null=True, db_index=True)
