"""Whether a change to what runs in the current workspace needs a second person."""

from django.db import transaction

from kirto.accounts import administration, notices
from kirto.accounts.models import SignOffRule, User
from kirto.api.problems import Unacceptable


def current() -> SignOffRule:
    return SignOffRule.objects.first() or SignOffRule()


@transaction.atomic
def change(by: User | None, required: bool | None = None, scenarios: bool | None = None) -> SignOffRule:
    """What is None stays as it is."""
    administration.lock()
    rule = current()
    before = rule.required, rule.scenarios
    rule.required = rule.required if required is None else required
    if scenarios and not rule.required:
        raise Unacceptable("Passing scenarios can be required only together with sign-off.")
    rule.scenarios = rule.required and (rule.scenarios if scenarios is None else scenarios)
    if (rule.required, rule.scenarios) != before:
        rule.save()
        if rule.required:
            administration.record("sign_off.required", by, passing_scenarios=rule.scenarios)
        else:
            administration.record("sign_off.waived", by)
        notices.announce("people")
    return rule
