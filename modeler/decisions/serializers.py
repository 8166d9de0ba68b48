"""The shapes of the requests and answers about decisions and expressions."""

from typing import Literal, get_args

from rest_framework import serializers

from kirto.api.fields import File, Shape, ValueField, Variables, VariablesField, Version
from kirto.api.requests import TypedRequest, field
from modeler.decisions.headings import TYPES, Role


class DecisionCall(TypedRequest):
    variables: Variables = field(default_factory=dict)
    version: Version | None = field(default=None, help_text="By default the latest.")


class DecisionDraft(TypedRequest):
    xml: str
    decision: str = field(help_text="The id of a decision, decision service or knowledge model.")


class DecisionTrial(DecisionDraft):
    variables: Variables = field(default_factory=dict)


class TableExport(DecisionDraft):
    format: Literal["xlsx", "csv"]


class TableImport(TypedRequest):
    draft: File = field(help_text="The DMN file.")
    decision: str
    file: File = field(allow_empty_file=True, help_text="An .xlsx or .csv file.")
    column_roles: list[Role] = field(
        default_factory=list, help_text="One for each of the answer's `columns`."
    )
    column_types: list[str] = field(
        default_factory=list,
        each={"choices": TYPES, "allow_blank": True},
        help_text="One for each of the answer's `columns`. A blank one is worked out from the cells.",
    )


class SheetColumnSerializer(Shape):
    name = serializers.CharField()
    role = serializers.ChoiceField(get_args(Role))
    type = serializers.CharField()


class TableImportedSerializer(Shape):
    xml = serializers.CharField()
    rules = serializers.IntegerField()
    columns = SheetColumnSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField(), help_text="The rows that were left out.")


class TableHitSerializer(Shape):
    owner = serializers.CharField()
    rules = serializers.ListField(child=serializers.IntegerField())


class DecisionTakenSerializer(Shape):
    decision = serializers.CharField()
    name = serializers.CharField()
    inputs = VariablesField()
    output = ValueField()
    matched = serializers.ListField(
        child=serializers.IntegerField(),
        allow_null=True,
        help_text="Rules, counted from 1; null unless a table.",
    )
    tables = TableHitSerializer(many=True)


class DecisionFailureSerializer(Shape):
    code = serializers.CharField()
    decision = serializers.CharField()
    message = serializers.CharField()


class DecisionResultSerializer(Shape):
    output = ValueField()
    decisions = DecisionTakenSerializer(many=True)
    notes = serializers.ListField(
        child=serializers.CharField(), help_text="Why values inside FEEL were null."
    )


class DecisionAnswerSerializer(DecisionResultSerializer):
    version = serializers.IntegerField()


class DecisionTriedSerializer(DecisionResultSerializer):
    failures = DecisionFailureSerializer(many=True)


class DecisionNeedSerializer(Shape):
    path = serializers.ListField(child=serializers.CharField())
    type = serializers.CharField()
    choices = serializers.ListField(child=ValueField())


class TableFindingSerializer(Shape):
    kind = serializers.CharField(help_text="unreadable, overlap, gap or unchecked")
    rules = serializers.ListField(child=serializers.IntegerField())
    message = serializers.CharField()


class DecisionCheckSerializer(Shape):
    checked = serializers.ListField(
        child=serializers.CharField(), help_text="Of overlaps and gaps, those looked for."
    )
    needs = DecisionNeedSerializer(many=True)
    findings = TableFindingSerializer(many=True)


class Expression(TypedRequest):
    text: str = field(allow_blank=True, trim_whitespace=False)
    mode: Literal["value", "condition", "feel", "tests"] = "value"


class ExpressionCheckSerializer(Shape):
    message = serializers.CharField(allow_null=True, help_text="Null when the text parses.")
    position = serializers.IntegerField(allow_null=True, help_text="In code points from 0.")


class FeelFunctionSerializer(Shape):
    name = serializers.CharField()
    signatures = serializers.ListField(child=serializers.CharField())
