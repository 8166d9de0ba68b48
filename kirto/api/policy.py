"""Answers "may this user do that?". No other module asks which roles a user holds.

A view names the ability that each of its methods takes, and code below the views calls `may`. An ability says
what kind of thing a person may do. Which cases and tasks are theirs to do it to is in `cases.access`.
"""

# ruff: noqa: PIE796 (abilities with the same roles stay apart; see `Ability.__new__`)

from collections.abc import Collection, Iterable
from enum import Enum
from typing import Final, Literal, Protocol, Self, get_args

Role = Literal["admin", "modeler", "operator", "participant", "auditor", "manager", "integration"]
ROLES: tuple[Role, ...] = get_args(Role)

_ADMIN: Final = "admin"
_MODELER: Final = "modeler"
_OPERATOR: Final = "operator"
_PARTICIPANT: Final = "participant"
_AUDITOR: Final = "auditor"
_MANAGER: Final = "manager"
_INTEGRATION: Final = "integration"
_PEOPLE: Final = (_MODELER, _OPERATOR, _PARTICIPANT, _AUDITOR, _MANAGER)


class Ability(Enum):
    """What a person may do, and the roles that allow it. An admin has every ability in every workspace."""

    SIGN_IN = _PEOPLE
    MANAGE_OWN_ACCOUNT = _PEOPLE
    NAME_DEPUTIES = _MODELER, _OPERATOR, _PARTICIPANT, _MANAGER

    # Cases. READ_CASES and READ_TASKS reach only a person's own.
    READ_CASES = ROLES
    SAVE_VIEWS = _PEOPLE
    READ_REPORTS = _PEOPLE
    READ_ALL_CASES = _MODELER, _OPERATOR, _AUDITOR
    START_CASES = _MODELER, _OPERATOR, _PARTICIPANT, _INTEGRATION
    START_WHATEVER_GROUP = _MODELER, _OPERATOR
    BYPASS_START_FORMS = _MODELER, _OPERATOR
    CHOOSE_START_EVENTS = _MODELER, _OPERATOR
    START_OLDER_VERSIONS = _MODELER, _OPERATOR
    START_PLANS = _MODELER, _OPERATOR
    UPLOAD_FILES = _MODELER, _OPERATOR, _PARTICIPANT, _INTEGRATION
    REPORT_MISTAKES = _MODELER, _OPERATOR, _PARTICIPANT
    EVALUATE_DECISIONS = _MODELER, _OPERATOR, _PARTICIPANT

    # Tasks, and the plan items of CMMN cases.
    READ_TASKS = _PEOPLE
    READ_ALL_TASKS = _OPERATOR, _AUDITOR
    WORK_ON_TASKS = _MODELER, _OPERATOR, _PARTICIPANT
    MANAGE_ALL_TASKS = _OPERATOR
    ANSWER_WITHOUT_APPROVERS = _OPERATOR
    WORK_ON_PLAN_ITEMS = _OPERATOR, _PARTICIPANT
    ACT_IN_ANY_CASE_ROLE = _ADMIN
    OVERWRITE_VARIABLES = _OPERATOR

    # Operating.
    OPERATE_CASES = _OPERATOR
    READ_INCIDENTS = _MODELER, _OPERATOR, _AUDITOR
    READ_BATCHES = _OPERATOR, _AUDITOR
    READ_STOP_SWITCHES = _MODELER, _OPERATOR, _AUDITOR
    SET_STOP_SWITCHES = _OPERATOR
    READ_MESSAGES = _OPERATOR, _AUDITOR, _INTEGRATION
    READ_ALL_MESSAGES = _OPERATOR, _AUDITOR
    READ_DELIVERIES = _MODELER, _OPERATOR, _AUDITOR
    SEND_MESSAGES = _OPERATOR, _INTEGRATION
    WORK_ON_JOBS = _OPERATOR, _INTEGRATION
    READ_INSIGHTS = _MODELER, _OPERATOR, _AUDITOR
    READ_METRICS = _ADMIN

    # Models. To check one is to evaluate or parse what the caller sends; to try one may call outside.
    READ_DEFINITIONS = _PEOPLE
    READ_MODELS = _MODELER, _OPERATOR, _AUDITOR
    CHECK_MODELS = _MODELER, _OPERATOR
    EDIT_MODELS = _MODELER
    TRY_MODELS = _MODELER
    PUBLISH_MODELS = _MODELER
    SIGN_OFF = _MODELER
    COMMENT_ON_PROPOSALS = _MODELER, _OPERATOR
    WITHDRAW_PROPOSALS = _MODELER, _MANAGER
    PUBLISH_IN_EMERGENCY = _ADMIN
    WITHDRAW_SHARES = _MODELER, _OPERATOR
    READ_OFFERS = _MODELER, _OPERATOR, _AUDITOR, _MANAGER
    MAKE_OFFERS = _MANAGER
    SET_PLAN_BINDINGS = _MODELER
    READ_BACKTESTS = _MODELER, _OPERATOR, _AUDITOR
    RUN_BACKTESTS = _MODELER
    ASK_WHAT_IF = _MODELER, _OPERATOR

    # Records.
    TAKE_CHECKPOINTS = _OPERATOR, _AUDITOR
    PLACE_LEGAL_HOLDS = _OPERATOR
    LIFT_LEGAL_HOLDS = _ADMIN
    ERASE_CASES = _ADMIN

    # Gate.
    READ_GATE = _MODELER, _OPERATOR, _AUDITOR
    EXPORT_GATE_TRAIL = _OPERATOR, _AUDITOR
    MANAGE_GATE_KEYS = _ADMIN

    # Administration. People's tokens go with people, and pairings with secrets.
    READ_PEOPLE = _AUDITOR, _MANAGER
    MANAGE_PEOPLE = _MANAGER
    LIST_SECRETS = _MODELER, _AUDITOR, _MANAGER
    MANAGE_SECRETS = _MANAGER
    READ_ENVIRONMENT = _MODELER, _OPERATOR, _AUDITOR, _MANAGER
    SET_ENVIRONMENT = _ADMIN
    MANAGE_SUBSCRIPTIONS = _ADMIN
    READ_ADMINISTRATION_RECORD = _AUDITOR, _MANAGER
    # What spans workspaces: their list, admins, shared accounts and the secrets of the environment.
    MANAGE_INSTALLATION = _ADMIN

    roles: frozenset[Role]

    def __new__(cls, *roles: Role) -> Self:
        # Members are numbered, because an Enum would merge two abilities that have the same roles.
        ability = object.__new__(cls)
        ability._value_ = len(cls.__members__)
        ability.roles = frozenset((_ADMIN, *roles))
        return ability


class Person(Protocol):
    """What the policy needs to know of a user."""

    @property
    def roles(self) -> Collection[str]: ...


def may(user: Person, ability: Ability) -> bool:
    return allow(user.roles, ability)


def allow(roles: Iterable[str], ability: Ability) -> bool:
    """Whether someone with these roles would have the ability."""
    return not ability.roles.isdisjoint(roles)


def roles_for(ability: Ability) -> str:
    """The roles that allow it, for a refusal: "admin or operator"."""
    return " or ".join(role for role in ROLES if role in ability.roles)


def with_admin(roles: Iterable[str], is_admin: bool) -> list[str]:
    return [_ADMIN, *roles] if is_admin else list(roles)


def without_admin(roles: Iterable[str]) -> list[str]:
    return [role for role in roles if role != _ADMIN]


def is_for_programs(roles: Iterable[str]) -> bool:
    """Whether only a service account may hold these."""
    return _INTEGRATION in roles
