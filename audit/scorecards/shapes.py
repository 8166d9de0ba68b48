"""What the scorecards' routes take and give."""

from decimal import Decimal
from typing import Annotated, Any

from rest_framework import serializers as s

from kirto.api.fields import ExactText, FreeText, Shape, ValueField, Variables, VariablesField
from kirto.api.requests import TypedRequest, field


class ShareField(s.DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(7, 6, min_value=Decimal(0), max_value=Decimal(1), coerce_to_string=False, **options)


class ScorecardQuery(TypedRequest):
    definition: ExactText
    element: ExactText = field(help_text="The agent step.")
    segment: FreeText | None = field(default=None, help_text="Only the cases with this value.")
    segment_key: str | None = field(default=None, max_length=32, help_text="The same, by the segment's key.")
    agent_version: str | None = field(default=None, max_length=16)


class WhatIfQuery(ScorecardQuery):
    agreement: Annotated[Decimal, ShareField]
    sample: Annotated[Decimal, ShareField] = field(default=Decimal("0.1"))


class NewMistake(TypedRequest):
    answer: int | None = field(
        default=None, min_value=1, max_value=2**31 - 1, help_text="If there are several."
    )
    corrections: Variables = field(default_factory=dict, help_text="The right values, by field.")
    why: ExactText = field(max_length=2000, trim_whitespace=True)


class NewAutonomyStop(TypedRequest):
    agent: ExactText = ""
    definition: ExactText = ""
    element: ExactText = ""
    segment: FreeText | None = None
    segment_key: str = field(default="", max_length=32)
    why: ExactText = field(max_length=2000, trim_whitespace=True)

    def __post_init__(self) -> None:
        of_step = self.definition or self.element or self.segment or self.segment_key
        if of_step if self.agent else not (self.definition and self.element):
            raise s.ValidationError(
                "Name either an agent, or a definition and an element with or without a segment."
            )


class AutonomyRelease(TypedRequest):
    id: int = field(min_value=1, max_value=2**62)
    why: ExactText = field(max_length=2000, trim_whitespace=True)


class Agreed(Shape):
    reviewed = s.IntegerField()
    agreed = s.IntegerField()


class WithFields(Shape):
    """A serializer has `fields` of its own, so the one of that name is declared as `by_field`."""

    def get_fields(self) -> dict[str, s.Field[Any, Any, Any, Any]]:
        return {"fields" if name == "by_field" else name: each for name, each in super().get_fields().items()}


class ScorecardTotals(WithFields, Agreed):
    by_field = s.DictField(child=Agreed())


class Agreement(Agreed):
    low = s.FloatField(help_text="The ends of the 95% Wilson interval.")
    high = s.FloatField()


class ScoredStep(Agreement):
    definition = s.CharField()
    element = s.CharField()
    title = s.CharField()
    name = s.CharField()
    answers = s.IntegerField()
    alone = s.IntegerField()


class ScoreSummary(Agreement):
    answers = s.IntegerField()
    alone = s.IntegerField(help_text="The answers whose task was passed without a person.")
    mistakes = s.IntegerField(help_text="Those that were reported later.")
    cost = s.FloatField(allow_null=True, help_text="The mean price of an answer's model calls through Gate.")
    tokens = s.FloatField(allow_null=True)
    agent_seconds = s.FloatField(allow_null=True, help_text="The median time that the agent took.")
    review_seconds = s.FloatField(allow_null=True, help_text="The median time that its review was open.")


class FieldScore(Agreement):
    name = s.CharField()


class SegmentScore(ScoreSummary):
    key = s.CharField(help_text="It is empty for the cases whose segment was null.")
    name = s.CharField(allow_null=True)
    window = Agreement(help_text="The reviews that count for the published agent version.")
    needed = s.IntegerField(allow_null=True, help_text="The agreements in a row that would earn autonomy.")
    state = s.ChoiceField(["earned", "unproven", "stopped", "off"])


class VersionScore(ScoreSummary):
    version = s.CharField()
    since = s.DateTimeField()
    published = s.BooleanField()


class ModelScore(ScoreSummary):
    model = s.CharField()


class WeekScore(ScoreSummary):
    week = s.DateField(help_text="Its Monday, in UTC.")


class ReviewerScore(Agreed):
    name = s.CharField()
    quick = s.IntegerField(help_text="Agreements that took under ten seconds.")
    seconds = s.FloatField(help_text="The median time for one review.")
    hasty = s.BooleanField()


class AutonomySettings(Shape):
    agreement = s.FloatField()
    sample = s.FloatField()
    segment = s.CharField(allow_null=True)
    when = s.CharField(allow_null=True)


class AutonomyStop(Shape):
    id = s.IntegerField()
    agent = s.CharField()
    definition = s.CharField()
    element = s.CharField()
    segment_key = s.CharField()
    segment = s.CharField(allow_null=True)
    by = s.CharField()
    why = s.CharField()
    since = s.DateTimeField()


class Scorecard(WithFields):
    title = s.CharField()
    name = s.CharField()
    agent = s.CharField()
    autonomy = AutonomySettings(allow_null=True)
    threshold = s.FloatField(help_text="What `needed` is worked out for.")
    currency = s.CharField()
    truncated = s.BooleanField(help_text="The step has older answers, which are left out.")
    total = ScoreSummary()
    by_field = FieldScore(many=True)
    segments = SegmentScore(many=True)
    versions = VersionScore(many=True)
    models = ModelScore(many=True)
    weeks = WeekScore(many=True)
    reviewers = ReviewerScore(many=True)
    stops = AutonomyStop(many=True)


class WrongSum(Shape):
    name = s.CharField()
    sum = ValueField(help_text="Of the values that the agent gave.")
    off = ValueField(help_text="Of their distances from the right ones, where those are known.")


class ThresholdOutcome(Shape):
    answers = s.IntegerField()
    saved = s.IntegerField()
    wrong = s.IntegerField()
    unchecked = s.IntegerField(help_text="Of the saved reviews, those that nobody did at the time either.")
    sums = WrongSum(many=True)


class AnswerDifference(Shape):
    name = s.CharField()
    proposed = ValueField()
    left = ValueField()


class Mistake(Shape):
    by = s.CharField()
    why = s.CharField()
    at = s.DateTimeField()


class ScoredAnswer(Shape):
    case = s.UUIDField()
    answer = s.IntegerField(help_text="The agent step's node in the case's record.")
    definition = s.CharField()
    element = s.CharField()
    segment = s.CharField(allow_null=True)
    model = s.CharField()
    at = s.DateTimeField()
    passed = s.BooleanField()
    reviewer = s.CharField()
    reviewed_at = s.DateTimeField(allow_null=True)
    rejected = s.BooleanField()
    agreed = s.BooleanField(allow_null=True)
    erased = s.BooleanField()
    proposed = VariablesField()
    differences = AnswerDifference(many=True)
    mistake = Mistake(allow_null=True)
