"""The answers of the reports' routes, as the schema describes them."""

from rest_framework.serializers import (
    BooleanField,
    CharField,
    DateField,
    DateTimeField,
    FloatField,
    IntegerField,
)

from kirto.api.fields import Shape, ValueField


class ReportDurations(Shape):
    count = IntegerField(help_text="The cases that finished. The other figures are in seconds.")
    mean = FloatField()
    p50 = FloatField()
    p90 = FloatField()
    p95 = FloatField()


class ReportRow(Shape):
    group = ValueField(help_text="A period is its first day. Null stands for the cases that have none.")
    count = IntegerField()
    currency = CharField(allow_null=True)
    summed = IntegerField(help_text="The cases that have a number in the field that is summed.")
    sum = FloatField(allow_null=True, help_text="It is exact, so read it as a decimal.")
    mean = FloatField(allow_null=True)
    durations = ReportDurations(allow_null=True)
    met = IntegerField(help_text="The cases that finished by their target time.")
    missed = IntegerField(help_text="Those that ended after it.")
    met_share = FloatField(allow_null=True)
    row = CharField(help_text="With the same filters, this parameter lists the row's cases.")


class CaseReport(Shape):
    results = ReportRow(many=True, help_text="One for each group and currency.")
    totals = ReportRow(many=True, help_text="One for each currency.")
    per = CharField(allow_null=True)
    first_day = DateField(allow_null=True)
    last_day = DateField(allow_null=True)


class FollowedReport(Shape):
    view = IntegerField()
    name = CharField()
    query = CharField()
    pinned = BooleanField()
    every = CharField(allow_null=True)
    hour = IntegerField()
    zone = CharField()
    due = DateTimeField(allow_null=True, help_text="The time of the next mail.")
    failure = CharField(help_text="Why the last mail failed, if it did.")
