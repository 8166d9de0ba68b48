"""Who may do what to a plan. A role in a case model is the group of users that has its name."""

from collections.abc import Container, Iterable

from kirto.accounts.models import User
from kirto.api.policy import Ability, may
from kirto.engine import Reference
from kirto.engine.cmmn import planning
from kirto.engine.cmmn.model import Choice, Item
from kirto.engine.guards.setters import Setter, setters_of
from kirto.engine.state import Node
from kirto.engine.step import Step

ADMINISTRATIVE = frozenset({"suspend", "resume", "reactivate", "terminate"})


def bar_to_transition(user: User, item: Item, transition: str) -> str | None:
    if transition in ADMINISTRATIVE and not may(user, Ability.OPERATE_CASES):
        return f"Only an operator may {transition} '{item.name}'."
    if (
        transition == "occur"
        and item.roles
        and not (may(user, Ability.ACT_IN_ANY_CASE_ROLE) or {*item.roles} & {*user.group_names})
    ):
        return f"Raising '{item.name}' takes the role {' or '.join(item.roles)}."
    return None


def bar_to_setting(user: User, given: Iterable[str], existing: Container[str]) -> str | None:
    """As in a task with no form, a participant may add variables but not overwrite any."""
    taken = [name for name in given if name in existing]
    if taken and not may(user, Ability.OVERWRITE_VARIABLES):
        return f"Only an operator may overwrite the variable '{taken[0]}'."
    return None


def kept_from(user: User, step: Step, node: Node) -> tuple[Setter, ...]:
    """What the model of `node` sets itself, and this user therefore may not."""
    if may(user, Ability.OVERWRITE_VARIABLES):
        return ()
    return setters_of(step.models, Reference(node.language, node.model))


def bar_to_planning(user: User, choice: Choice) -> str | None:
    if may(user, Ability.ACT_IN_ANY_CASE_ROLE) or planning.authorised(choice, user.group_names):
        return None
    roles = ", and ".join(" or ".join(group) for group in choice.roles)
    return f"Planning '{choice.name}' takes the role {roles}."
