"""What the evaluations' routes take and give."""

from typing import Literal

from rest_framework import serializers as s

from audit.evaluations.models import Evaluation, TriedAnswer
from audit.evaluations.runner import MOST_CASES, USUAL_CASES, USUAL_TOKEN_CAP
from audit.scorecards.shapes import Agreement, AnswerDifference, WithFields
from kirto.api.fields import ExactText, File, Shape
from kirto.api.requests import TypedRequest, field


class EvaluationFilter(TypedRequest):
    definition: ExactText = ""
    element: ExactText = ""


class NewEvaluation(TypedRequest):
    definition: ExactText = field(
        default="", help_text="Unless it is given, each that the files are part of."
    )
    element: ExactText = field(default="", help_text="The agent step.")
    drafts: list[int] = field(
        default_factory=list,
        max_length=100,
        each={"min_value": 1, "max_value": 2**62},
        help_text="Models' ids.",
    )
    files: list[File] = field(default_factory=list, help_text="Changed model files, in a multipart body.")
    model: str = field(default="", allow_blank=True, max_length=200, help_text="In place of the agent's own.")
    shadow: bool = field(default=False, help_text="Run it beside the live agent, on the cases to come.")
    limit: int = field(
        default=USUAL_CASES, min_value=1, max_value=MOST_CASES, help_text="The newest so many."
    )
    token_cap: int = field(default=USUAL_TOKEN_CAP, min_value=1, max_value=10**10, help_text="For each step.")
    fresh: bool = field(default=False, help_text="Ask again where this version has answered before.")


class EvaluatedCaseFilter(TypedRequest):
    change: Literal["newly_wrong", "newly_right", "still_wrong", "right"] = "newly_wrong"


class ChangedDraft(Shape):
    id = s.IntegerField()
    name = s.CharField()


class EvaluableStep(Shape):
    definition = s.CharField()
    element = s.CharField()
    title = s.CharField()
    name = s.CharField()
    agent = s.CharField()
    reviewed = s.IntegerField(help_text="The size of its test set.")
    drafts = ChangedDraft(many=True, help_text="Its models that have unpublished changes.")
    changed = s.BooleanField(help_text="With them it would be another agent version.")


class EvaluationProgress(Shape):
    total = s.IntegerField()
    pending = s.IntegerField()
    errors = s.IntegerField(help_text="The model or the record was out of reach.")  # type: ignore[assignment]
    erased = s.IntegerField()
    unreviewed = s.IntegerField(help_text="A shadow's answers that wait for their review.")
    late = s.IntegerField(help_text="A person reviewed the case before the shadow had answered.")
    passed = s.IntegerField(help_text="The task was passed, so the shadow was not asked.")


class EvaluationRow(Shape):
    id = s.IntegerField()
    definition = s.CharField()
    element = s.CharField()
    shadow = s.BooleanField()
    agent = s.CharField()
    model = s.CharField()
    version = s.CharField()
    today_version = s.CharField()
    fresh = s.BooleanField()
    proposal = s.IntegerField(allow_null=True)
    by = s.CharField()
    created_at = s.DateTimeField()
    status = s.CharField(help_text=", ".join(Evaluation.STATUSES))
    token_cap = s.IntegerField()
    tokens_used = s.IntegerField()
    progress = EvaluationProgress()


class EvaluatedSide(Agreement):
    failed = s.IntegerField()
    undetermined = s.IntegerField()
    cost = s.FloatField(allow_null=True, help_text="The mean of the answers that Gate priced.")
    tokens = s.FloatField(allow_null=True)
    models = s.ListField(child=s.CharField(), help_text="Those that really answered.")


class EvaluatedField(Shape):
    name = s.CharField()
    today = Agreement()
    draft = Agreement()


class AgentComparison(WithFields):
    today = EvaluatedSide()
    draft = EvaluatedSide()
    by_field = EvaluatedField(many=True)
    unchecked = s.ListField(child=s.CharField(), help_text="The draft's fields that no review has.")
    newly_wrong = s.IntegerField()
    newly_right = s.IntegerField()
    still_wrong = s.IntegerField()


class EvaluationFigures(EvaluationRow):
    name = s.CharField(help_text="The step's.")
    currency = s.CharField()
    comparison = AgentComparison()


class ShadowRecord(Agreement):
    key = s.CharField()
    name = s.CharField(allow_null=True)
    needed = s.IntegerField(allow_null=True, help_text="How many more agreeing reviews would earn autonomy.")


class EvaluationReport(EvaluationFigures):
    error = s.CharField(allow_null=True, help_text="Why the last case that could not be run was not.")
    threshold = s.FloatField()
    has_autonomy = s.BooleanField()
    record = ShadowRecord(many=True)
    published = s.BooleanField(help_text="The step now runs this version.")
    outdated = s.BooleanField(help_text="Publishing its drafts now would give another version.")


class ComparedAnswer(Shape):
    outcome = s.CharField(help_text=", ".join(TriedAnswer.OUTCOMES[:-1]))
    reason = s.CharField()
    differences = AnswerDifference(many=True)


class ComparedCase(Shape):
    case = s.UUIDField()
    answer = s.IntegerField()
    at = s.DateTimeField()
    segment = s.CharField(allow_null=True)
    rejected = s.BooleanField(help_text="A person found it wrong as a whole, so no answer agrees.")
    change = s.CharField()
    today = ComparedAnswer()
    draft = ComparedAnswer()
