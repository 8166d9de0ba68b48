"""The lifecycles of CMMN 1.1, section 8.4, as tables from a state and a transition to the next state."""

from typing import Literal

ItemKind = Literal["case", "stage", "task", "milestone", "listener"]

# Stands for the state that an instance had when its parent was suspended.
HISTORY = "history"

WORK = {
    ("", "create"): "available",
    ("available", "enable"): "enabled",
    ("available", "start"): "active",
    ("enabled", "manualStart"): "active",
    ("enabled", "disable"): "disabled",
    ("disabled", "reenable"): "enabled",
    ("active", "suspend"): "suspended",
    ("active", "fault"): "failed",
    ("active", "complete"): "completed",
    ("active", "terminate"): "terminated",
    ("suspended", "resume"): "active",
    ("failed", "reactivate"): "active",
    ("available", "parentSuspend"): "suspended",
    ("enabled", "parentSuspend"): "suspended",
    ("disabled", "parentSuspend"): "suspended",
    ("active", "parentSuspend"): "suspended",
    ("suspended", "parentResume"): HISTORY,
    ("available", "exit"): "terminated",
    ("enabled", "exit"): "terminated",
    ("disabled", "exit"): "terminated",
    ("active", "exit"): "terminated",
    ("suspended", "exit"): "terminated",
    ("failed", "exit"): "terminated",
}

OCCURRENCE = {
    ("", "create"): "available",
    ("available", "occur"): "completed",
    ("available", "suspend"): "suspended",
    ("available", "terminate"): "terminated",
    ("suspended", "resume"): "available",
    ("available", "parentTerminate"): "terminated",
    ("suspended", "parentTerminate"): "terminated",
}

# An ended case takes no more input, which is what the standard calls closed.
CASE = {
    ("", "create"): "active",
    ("active", "suspend"): "suspended",
    ("active", "complete"): "completed",
    ("active", "terminate"): "terminated",
    ("suspended", "reactivate"): "active",
    ("suspended", "terminate"): "terminated",
}

LIFECYCLES: dict[ItemKind, dict[tuple[str, str], str]] = {
    "case": CASE,
    "stage": WORK,
    "task": WORK,
    "milestone": OCCURRENCE,
    "listener": OCCURRENCE,
}

# How an instance ends when what contains it does.
ENDED_FROM_ABOVE: dict[ItemKind, str] = {
    "case": "terminate",
    "stage": "exit",
    "task": "exit",
    "milestone": "parentTerminate",
    "listener": "parentTerminate",
}

TERMINAL = frozenset({"completed", "terminated"})
SEMI_TERMINAL = frozenset({"disabled", "failed"})

CASE_FILE_EVENTS = frozenset(
    {"create", "update", "replace", "delete", "addChild", "removeChild", "addReference", "removeReference"}
)


def transitions_of(kind: ItemKind) -> set[str]:
    return {transition for _, transition in LIFECYCLES[kind]}
