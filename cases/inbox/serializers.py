from typing import Any

from rest_framework import serializers

from cases.access import OPERATORS
from cases.inbox.rights import Rights
from cases.models import Task
from kirto.api.fields import FreeText, ValueField, Variables, VariablesField
from kirto.api.requests import TypedRequest, field


def names(**options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), **options)


class TaskSerializer(serializers.Serializer[Any]):
    id = serializers.UUIDField()
    workspace = serializers.CharField()
    case = serializers.UUIDField(source="case_id")
    element = serializers.CharField()
    name = serializers.CharField()
    title = serializers.CharField(source="name", help_text="With the values that the model puts in it.")
    purpose = serializers.CharField(
        help_text="task, or approval, reapproval, confirmation, activation or question."
    )
    status = serializers.CharField(help_text="open, completed or withdrawn.")
    definition = serializers.CharField(source="case.definition")
    case_name = serializers.CharField(source="case.name")
    business_key = serializers.CharField(source="case.business_key", allow_null=True)
    starter = serializers.CharField(source="case.starter")
    assignee = serializers.CharField(allow_null=True)
    candidate_users = serializers.SerializerMethodField()
    candidate_groups = serializers.SerializerMethodField()
    due = serializers.DateTimeField(allow_null=True)
    at_risk = serializers.DateTimeField(allow_null=True, help_text="From when `due` is at risk.")
    escalated_at = serializers.DateTimeField(allow_null=True)
    priority = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    closed_at = serializers.DateTimeField(allow_null=True)
    completed_by = serializers.CharField(allow_null=True)
    completed_for = serializers.CharField(allow_null=True, help_text="Whom they stood in for.")
    approved = serializers.BooleanField(allow_null=True)
    snoozed_until = serializers.DateTimeField(default=None, allow_null=True, help_text="Your own snooze.")
    mentioned = serializers.BooleanField(default=False, help_text="A comment on it mentions you.")
    has_incident = serializers.BooleanField(help_text="Nobody can do it: see NO_ELIGIBLE_PERSON.")
    for_operators = serializers.SerializerMethodField(
        help_text="No approvers are named, so operators answer."
    )
    for_outsider = serializers.SerializerMethodField(help_text="Nobody is named, and its link answers it.")
    unread = serializers.BooleanField(default=False)
    fields = VariablesField(  # type: ignore[assignment]
        default=dict, help_text="Its case's, if you may see inside the case."
    )
    currencies = serializers.DictField(
        default=dict, child=serializers.CharField(), help_text="Of the fields that are money."
    )

    def get_for_operators(self, task: Task) -> bool:
        return any((row.kind, row.name) == ("role", OPERATORS) for row in task.candidates.all())

    def get_for_outsider(self, task: Task) -> bool:
        return Rights(task).is_for_outsider

    def get_candidate_users(self, task: Task) -> list[str]:
        return Rights(task).users

    def get_candidate_groups(self, task: Task) -> list[str]:
        return Rights(task).groups


class NoteSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    task = serializers.UUIDField(source="task_id")
    task_name = serializers.CharField(source="task.name")
    kind = serializers.CharField(help_text="assigned, released, comment or file.")
    by = serializers.CharField()
    at = serializers.DateTimeField()
    text = serializers.CharField(help_text="The assignee, the comment or the file's name.")
    size = serializers.IntegerField(allow_null=True)
    sha256 = serializers.CharField(allow_null=True)


class ConclusionSerializer(serializers.Serializer[Any]):
    element = serializers.CharField()
    agent = serializers.CharField()
    model = serializers.CharField()
    turns = serializers.IntegerField()
    text = serializers.CharField()
    output = VariablesField(allow_null=True, help_text="The text, when it is a JSON object.")
    failure = serializers.CharField(allow_null=True)


class CitationSerializer(serializers.Serializer[Any]):
    field = serializers.CharField(help_text="The path with dots, such as `invoice.lines.0.amount`.")
    path = serializers.ListField(child=ValueField(), help_text="Names, and a list's rows counted from 0.")
    value = ValueField(help_text="What the agent answered.")
    verdict = serializers.CharField(
        help_text="found, not_found, unchecked (the file or the page is a picture) or uncited."
    )
    file = VariablesField(allow_null=True, help_text="The file's value, if you may fetch it.")
    page = serializers.IntegerField(allow_null=True, help_text="Counted from 1.")
    words = serializers.CharField(help_text="As the agent quoted them.")


class ValuesToApproveSerializer(serializers.Serializer[Any]):
    values = VariablesField(help_text="By the names that `approves` lists.")
    editable = names(help_text="Those that the form can change. They are approved as it leaves them.")
    signed = serializers.BooleanField(help_text="A yes is confirmed with a passkey.")
    before = VariablesField(help_text="When asked again: those that have changed, as they were approved.")
    approved_before_by = serializers.CharField(allow_null=True)


class TaskLinkSerializer(serializers.Serializer[Any]):
    works_until = serializers.DateTimeField(allow_null=True, help_text="Null if no link opens the task now.")


class TaskDetailSerializer(TaskSerializer):
    link = TaskLinkSerializer(allow_null=True, help_text="Of an open task that the model allows a link to.")
    approves = ValuesToApproveSerializer(allow_null=True, help_text="What a yes to an open task approves.")
    approved_values = VariablesField(allow_null=True, help_text="What a completed task has approved.")
    variables = VariablesField()
    form = VariablesField(allow_null=True, help_text="The pinned form-js schema.")
    editable = serializers.ListField(child=names(), help_text="The paths that the form takes.")
    in_form = names(help_text="The variables that the form shows.")
    verdicts = names(help_text="Of approve and reject: the answers to `approved` that an open task takes.")
    rejection = serializers.CharField(allow_null=True, help_text="Why it can now only be rejected.")
    reason_variable = serializers.CharField(allow_null=True, help_text="It takes the reason for a verdict.")
    alone = serializers.CharField(allow_null=True, help_text="Why it cannot be completed with others.")
    details = ValueField(allow_null=True, help_text="What an approval is about.")
    answer = VariablesField(help_text="The variables that the task was completed with.")
    conclusions = ConclusionSerializer(many=True)
    citations = CitationSerializer(many=True, help_text="Where an agent found the values of the fields.")
    notes = NoteSerializer(many=True, help_text="With the comments and files of the case's other tasks.")
    can = names(help_text="Of complete, claim, release, reassign and comment.")
    on_behalf_of = serializers.CharField(allow_null=True, help_text="Whom you would complete it for.")
    case_is_readable = serializers.BooleanField(help_text="Whether you may see its case's record.")
    obstacle = serializers.CharField(allow_null=True, help_text="Why you cannot complete it.")


class TaskCountsSerializer(serializers.Serializer[Any]):
    open = serializers.IntegerField()
    mine = serializers.IntegerField()
    groups = serializers.IntegerField()
    unread = serializers.IntegerField()
    overdue = serializers.IntegerField()
    snoozed = serializers.IntegerField(help_text="The other counts leave these out.")


class Completion(TypedRequest):
    variables: Variables = field(default_factory=dict)
    seen: Variables | None = field(
        default=None, help_text="The task's `approves.values` as they were shown. A change since is a 409."
    )
    assertion: Variables | None = field(
        default=None, help_text="For a signed approval: the passkey's answer to the task's challenge."
    )
    comment: FreeText | None = field(
        default=None, max_length=10_000, help_text="Added to the task's comments if it is completed."
    )


class ChallengeSerializer(serializers.Serializer[Any]):
    options = VariablesField(help_text="For `navigator.credentials.get`.")


class Assignee(TypedRequest):
    assignee: str = field(max_length=150)


class PersonSerializer(serializers.Serializer[Any]):
    username = serializers.CharField()
    name = serializers.CharField()


class Comment(TypedRequest):
    text: FreeText = field(max_length=10_000)


class StartableSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    kind = serializers.CharField()
    name = serializers.CharField()
    version = serializers.IntegerField()


class StartFormSerializer(StartableSerializer):
    key_from = serializers.ListField(
        child=serializers.CharField(),
        allow_null=True,
        help_text="The variables that the model makes its business key of, if it makes one.",
    )
    unique = serializers.BooleanField(help_text="A second start with the same business key is refused.")
    form = VariablesField(allow_null=True)
    editable = serializers.ListField(child=names())
