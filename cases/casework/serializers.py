from typing import Any

from rest_framework import serializers

from kirto.api.fields import ValueField


class PlanItemInstanceSerializer(serializers.Serializer[Any]):
    node = serializers.IntegerField()
    stage = serializers.IntegerField(allow_null=True, help_text="The instance that contains it.")
    definition = serializers.CharField(help_text="The case model that the item belongs to.")
    element = serializers.CharField()
    name = serializers.CharField()
    type = serializers.CharField(help_text="The CMMN element that defines it, such as humanTask.")
    state = serializers.CharField()
    reason = serializers.CharField(allow_null=True, help_text="What it waits for, or why it is still open.")
    is_required = serializers.BooleanField()
    number = serializers.IntegerField(help_text="1 for the first instance in its stage, 2 for the next…")
    planner = serializers.CharField(allow_null=True)
    task = serializers.UUIDField(allow_null=True, help_text="Its open task in the inbox.")
    due = serializers.DateTimeField(allow_null=True)
    transitions = serializers.ListField(
        child=serializers.CharField(), help_text="What the caller may do now."
    )
    ends_case = serializers.BooleanField(help_text="It is an event that would end the case if raised now.")


class DiscretionaryItemSerializer(serializers.Serializer[Any]):
    node = serializers.IntegerField(help_text="The stage or human task whose planning table offers it.")
    element = serializers.CharField()
    name = serializers.CharField()
    description = serializers.CharField()
    within = serializers.CharField()
    takes_arguments = serializers.BooleanField(help_text="It calls a tool with the planner's arguments.")
    argument_names = serializers.ListField(child=serializers.CharField(), help_text="Those that it requires.")
    argument_schema = ValueField(help_text="The tool's JSON Schema, if the connection gives one.")
    barred = serializers.CharField(allow_null=True, help_text="Why the caller may not plan it.")


class CaseFileItemSerializer(serializers.Serializer[Any]):
    node = serializers.IntegerField()
    element = serializers.CharField()
    name = serializers.CharField()
    is_list = serializers.BooleanField()
    value = ValueField(allow_null=True)
    editable = serializers.BooleanField()


class WithheldToolSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    reason = serializers.CharField()


class WithheldTurnSerializer(serializers.Serializer[Any]):
    run = serializers.IntegerField(help_text="1 for the agent's first start; a retry starts it again.")
    turn = serializers.IntegerField()
    tools = WithheldToolSerializer(many=True)


class WithheldToolsSerializer(serializers.Serializer[Any]):
    turns = WithheldTurnSerializer(many=True)


class CasePlanSerializer(serializers.Serializer[Any]):
    items = PlanItemInstanceSerializer(many=True)
    discretionary = DiscretionaryItemSerializer(many=True)
    file = CaseFileItemSerializer(many=True)
