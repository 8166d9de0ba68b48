"""Every change to what the engine derives, with the number of the semantics that brought it.

A case keeps the semantics that it started on until an operator migrates it, and this build derives all that
were ever released. So a change to what a step derives, how a model is read or what an expression gives adds a
row to `Change`, and keeps the old way beside the new:

    if step.has(Change.NAME):       # in a step
    if semantics.has(Change.NAME):  # in a reader or in FEEL, which have no step

An entry's `apply` never asks. A new field needs a default, which is then left out of the record, so that
older links keep their bytes. A cache of anything that asks must be `cached`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, unique
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar

FIRST = 1
# What new cases run on. The first change after a release raises it.
SEMANTICS = 2


@unique
class Change(Enum):
    """Each row is `NAME = number, "What is different from that number on."`."""

    CAMUNDA_FEEL = 2, "FEEL has Camunda's functions and overloads, and reads a time that has no seconds."
    UNSET_IS_NULL = 2, "An unset variable is null when FEEL compares it with null, and in a Camunda 8 file."
    EXPRESSION_LANGUAGE = 2, "`${…}` converts operands as Java does, calls methods and knows `execution`."
    CRON_DIALECTS = 2, "Cron has `W`, `L-n`, years and wrapping ranges, and is Spring's in a Camunda 8 file."
    ESCAPED_TEMPLATES = 2, "In a task's inputs and mappings, `${…}` escapes a value for JSON, XML or a form."
    MAPPINGS_IN_ORDER = (
        2,
        "A mapping reads those before it first, and is null with no source. A dotted output keeps the rest"
        " of the variable outside. Camunda 7's lists, maps and FEEL scripts are values.",
    )
    VENDORS_DECISIONS = (
        2,
        "Camunda 7's and Flowable's tasks take a decision's result in their own shapes, and their tables"
        " convert values to a column's type and name its input.",
    )
    SKIP_EXPRESSIONS = 2, "Flowable's `skipExpression` is read on tasks and flows."
    COMPUTED_CODES = 2, "A thrown code, and a vendor's job type and retries, may be expressions."
    TASKS_FAIL_CLOSED = (
        2,
        "A task whose assignment gives no name is for nobody, and an agent's with no approvers is for"
        " operators. `notBy` takes expressions, and an owner's `resourceRef` names a group.",
    )
    MODEL_SETTINGS = (
        2,
        "An agent's `asks`, `authHeader`, `extraBody`, `fallbackModels`, `reasoningEffort` and"
        " `shortenOldResults` are read.",
    )
    KNOWN_ENDINGS = (
        2,
        "A reply is whole only if its finish reason is known to say so. A conversation that does not fit is"
        " shortened or ends with AGENT_CONTEXT_EXCEEDED. One that the budget cut off ends by the budget.",
    )
    ALL_TOKENS_COUNT = 2, "Reasoning and compaction count also where a provider reports them apart."
    FITTED_TOOLS = (
        2,
        "Names of tools and parameters that a provider refuses get aliases, and null arguments are none.",
    )
    OPENAPI_REQUESTS = (
        2,
        "An OpenAPI tool does not demand what is `readOnly` or a header that Kirto sets, tells parameters of"
        " one name apart, and takes an XML body as text.",
    )
    UNICODE_PATTERNS = 2, "Any pattern in a JSON Schema may name Unicode properties."
    CONNECTION_ACCESS = 2, "A connection's `oauth2`, `tls`, `rateLimit` and `paging` are read."
    APPROVALS_ARE_ANSWERED = 2, "A task that asks for `approved` needs it, and takes back an earlier yes."
    TOOL_ATTACHMENTS = 2, "An agent reads the resources in an MCP result, and is told of what it cannot read."
    APPROVALS_OF_VALUES = (
        2,
        "`approves` and `approvals` are read, and a confirmed tool call is an approval of its arguments.",
    )
    TASK_LINKS = 2, "A person's task and a mail read `link`."
    MANUAL_TASKS_RUN_NOTHING = 2, "A manual task passes through, whatever job or decision its settings name."
    TOOL_SCHEMAS = 2, "In case mode, a task's `inputSchema` gives the arguments that the agent is asked for."
    MIGRATED_TASKS = 2, "A migrated task takes its new name, and the people of a task that it is merged into."
    WORKING_TIME = (
        2,
        "Calendars, a case's target time, reminders and escalations are read, FEEL counts working time, and a"
        " task that is due is at risk from some time on.",
    )
    NULLS_FROM_ERRORS = 2, "A null that came from an error in an expression or a decision is an incident."
    AGENT_FILES = 2, "An agent reads its task's `files` and its tools' files, hands them on and cites them."
    REVIEWS = 2, "A task's `reviews` and `kirto:autonomy` are read."

    def __init__(self, since: int, summary: str) -> None:
        self.since, self.summary = since, summary


P = ParamSpec("P")
T = TypeVar("T")

_current = ContextVar("semantics", default=SEMANTICS)


def current() -> int:
    """The semantics of the case being stepped or the model being read. Elsewhere it is the latest."""
    return _current.get()


def has(change: Change) -> bool:
    return _current.get() >= change.since


@contextmanager
def under(semantics: int) -> Iterator[None]:
    token = _current.set(semantics)
    try:
        yield
    finally:
        _current.reset(token)


def switch(semantics: int) -> None:
    """Change the semantics until the enclosing `under` ends."""
    _current.set(semantics)


def cached(size: int) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """As `lru_cache`, but a result is kept apart for each semantics."""

    def decorate(function: Callable[P, T]) -> Callable[P, T]:
        @lru_cache(size)
        def kept(semantics: int, *args: Any, **kwargs: Any) -> T:
            return function(*args, **kwargs)

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> T:
            return kept(_current.get(), *args, **kwargs)

        return call

    return decorate
