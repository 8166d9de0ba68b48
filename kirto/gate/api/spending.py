"""What has been spent of the budgets, and what is left."""

import time
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from django.db.models import FloatField, Q
from django.db.models.functions import Cast
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from kirto.accounts.authentication import caller
from kirto.api.policy import Ability, may
from kirto.gate import budgets
from kirto.gate.api.policy import in_force, regimes_in_force
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import RULE_FILE_SUFFIX, Period, Scope
from kirto.gate.identity.caller import Caller, holder_prefix
from kirto.gate.models import Spending, Tally
from kirto.gate.value_budgets import ValueBudget
from kirto.workspaces import DEFAULT, current

TOP_SPENDERS = 20


class GateSpenderSerializer(serializers.Serializer[Any]):
    subject = serializers.CharField()
    spent = serializers.FloatField()


class GateBudgetTermsSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    profile = serializers.CharField()
    file = serializers.CharField(help_text="The workspace's rule file. Empty for the deployment's own.")
    unit = serializers.CharField(help_text="calls, tokens, the currency, or `amount` for a value in the call")
    of = serializers.CharField(help_text="The value that is summed, such as body.amount.")
    by = serializers.CharField()
    when = serializers.CharField()
    per = serializers.CharField()
    scope = serializers.CharField()
    limit = serializers.FloatField()


class GateKeyBudgetSerializer(GateBudgetTermsSerializer):
    left = serializers.FloatField(
        allow_null=True, help_text="Null if it is kept for each person or value, or in another workspace."
    )


class GateBudgetSerializer(GateBudgetTermsSerializer):
    resets_at = serializers.DateTimeField()
    spenders = GateSpenderSerializer(many=True, help_text="Those that have spent most in this window.")


class GateSpendingSerializer(serializers.Serializer[Any]):
    budgets = GateBudgetSerializer(many=True)


def visible_spending(request: Request) -> Q:
    """A workspace sees what its own keys have spent, and all of its own budgets. What people and whole
    profiles spend of the deployment's is in `default`."""
    if may(caller(request), Ability.MANAGE_INSTALLATION):
        return Q()
    if current() == DEFAULT:
        return ~Q(subject__startswith=holder_prefix(DEFAULT), subject__contains="/")
    own = Q(budget__startswith=f"{current()}/", budget__contains=f"{RULE_FILE_SUFFIX}/")
    return own | Q(subject__startswith=holder_prefix(current()))


def spent_on(table: type[Spending | Tally], counter: budgets.Counter, visible: Q) -> Decimal | None:
    """None if that is another workspace's business."""
    rows = table.objects.filter(**counter._asdict())
    seen = rows.filter(visible).values_list("spent", flat=True).first()
    return Decimal(seen) if seen is not None else None if rows.exists() else Decimal(0)


def budgets_of(holder: Caller, regime: Regime, currency: str, visible: Q) -> list[dict[str, Any]]:
    """Each budget that binds a key, with what is left where that is one figure."""

    def spent(table: type[Spending | Tally], name: str, per: Period, scope: Scope) -> Decimal | None:
        counter = budgets.Counter(
            name, budgets.subject_of(scope, holder), budgets.window_end(per, time.time())
        )
        return None if scope == "user" else spent_on(table, counter, visible)

    found = []
    for each in regime.allowances:
        used = spent(Spending, each.name, each.per, each.scope)
        left = None if used is None else each.amount(max(each.limit - int(used), 0))
        found.append(_allowance_terms(each, currency) | {"left": left})
    for budget in regime.value_budgets:
        used = None if budget.by else spent(Tally, budget.name, budget.spec.per, budget.spec.scope)
        found.append(
            _value_terms(budget) | {"left": None if used is None else max(budget.limit - used, Decimal(0))}
        )
    return found


def _allowance_terms(allowance: budgets.Allowance, currency: str) -> dict[str, Any]:
    return {
        "id": allowance.name,
        "profile": allowance.place.profile,
        "file": allowance.place.file,
        "unit": currency if allowance.unit == "money" else allowance.unit,
        "of": "",
        "by": "",
        "when": "",
        "per": allowance.per,
        "scope": allowance.scope,
        "limit": allowance.amount(allowance.limit),
    }


def _value_terms(budget: ValueBudget) -> dict[str, Any]:
    spec = budget.spec
    return {
        "id": budget.name,
        "profile": budget.place.profile,
        "file": budget.place.file,
        "unit": "amount",
        "of": spec.of,
        "by": spec.by or "",
        "when": spec.when or "",
        "per": spec.per,
        "scope": spec.scope,
        "limit": budget.limit,
    }


def _allowance(allowance: budgets.Allowance, currency: str, visible: Q) -> dict[str, Any]:
    ends = budgets.window_end(allowance.per, time.time())
    counters = Spending.objects.filter(visible, budget=allowance.name, ends=ends, spent__gt=0)
    return _allowance_terms(allowance, currency) | {
        "resets_at": datetime.fromtimestamp(ends, UTC),
        "spenders": [
            {"subject": row.subject, "spent": allowance.amount(row.spent)}
            for row in counters.order_by("-spent")[:TOP_SPENDERS]
        ],
    }


def _value_budget(budget: ValueBudget, visible: Q) -> dict[str, Any]:
    ends = budgets.window_end(budget.spec.per, time.time())
    tallies = Tally.objects.filter(visible, budget=budget.name, ends=ends)
    top = tallies.order_by(Cast("spent", FloatField()).desc())[:TOP_SPENDERS]
    return _value_terms(budget) | {
        "resets_at": datetime.fromtimestamp(ends, UTC),
        "spenders": [
            {"subject": row.subject, "spent": spent} for row in top if (spent := Decimal(row.spent))
        ],
    }


class SpendingView(APIView):
    abilities = {"GET": Ability.READ_GATE}

    @extend_schema(responses=GateSpendingSerializer)
    def get(self, request: Request) -> Response:
        """Each budget's current window. Calls under way count with what they reserved."""
        policy, visible = in_force().policy, visible_spending(request)
        regimes = regimes_in_force().values()
        allowances = dict.fromkeys(each for regime in regimes for each in regime.allowances)
        values = dict.fromkeys(each for regime in regimes for each in regime.value_budgets)
        shown = [_allowance(each, policy.config.currency, visible) for each in allowances]
        return Response({"budgets": shown + [_value_budget(each, visible) for each in values]})
