"""Outside calls: model turns and connectors. Nothing here uses Django, and SDKs load on first use.

`prepare` makes a job into a self-contained `Call` while the case is at hand. `perform` then makes one
attempt. Retries, back-off and the rule for unknown outcomes belong to whoever runs the job.
"""

from kirto.connectors.calls import Call, CallError, Connector, Failed, Outcome, Succeeded
from kirto.connectors.performing import perform, probe
from kirto.connectors.preparing import prepare
from kirto.connectors.registry import catalogue

__all__ = [
    "Call",
    "CallError",
    "Connector",
    "Failed",
    "Outcome",
    "Succeeded",
    "catalogue",
    "perform",
    "prepare",
    "probe",
]
