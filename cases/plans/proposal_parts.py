from typing import Any

from cases.plans.stored import save_bindings
from kirto.accounts.models import User
from kirto.engine.values import loads
from modeler.proposals.extensions import act


@act("bindings")
def _save_bindings(arguments: dict[str, Any], by: User | None) -> None:
    save_bindings(loads(arguments["bindings"].encode()), by)
