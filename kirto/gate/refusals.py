"""Why Gate answered a call itself. The same reason goes to the caller and on the trail."""

from enum import StrEnum


class Reason(StrEnum):
    ACCESS_DENIED = "ACCESS_DENIED"
    BUDGET_EXCEEDED = "BUDGET_EXCEEDED"
    GUARDRAIL_BLOCKED = "GUARDRAIL_BLOCKED"
    PERMIT_INVALID = "PERMIT_INVALID"
    UNAUTHENTICATED = "UNAUTHENTICATED"
    INVALID_REQUEST = "INVALID_REQUEST"
    NOT_FOUND = "NOT_FOUND"
    TOO_LARGE = "TOO_LARGE"
    GATE_UNAVAILABLE = "GATE_UNAVAILABLE"
    UPSTREAM_UNREACHABLE = "UPSTREAM_UNREACHABLE"
    UPSTREAM_TIMEOUT = "UPSTREAM_TIMEOUT"
    UPSTREAM_FAILED = "UPSTREAM_FAILED"


STATUS = {
    Reason.ACCESS_DENIED: 403,
    Reason.BUDGET_EXCEEDED: 429,
    Reason.GUARDRAIL_BLOCKED: 400,
    Reason.PERMIT_INVALID: 403,
    Reason.UNAUTHENTICATED: 401,
    Reason.INVALID_REQUEST: 400,
    Reason.NOT_FOUND: 404,
    Reason.TOO_LARGE: 413,
    Reason.GATE_UNAVAILABLE: 503,
    Reason.UPSTREAM_UNREACHABLE: 502,
    Reason.UPSTREAM_TIMEOUT: 504,
    Reason.UPSTREAM_FAILED: 502,
}


class Refusal(Exception):
    """`message` is recorded. `detail` may quote what the call carried, so only the caller gets it."""

    def __init__(
        self,
        reason: Reason,
        message: str,
        *,
        detail: str = "",
        rule: str = "",
        file: str = "",
        controls: tuple[str, ...] = (),
        status: int | None = None,
        rpc_code: int | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(f"{reason}: {message}" + (f" ({detail})" if detail else ""))
        self.reason = reason
        self.message = message
        self.rule = rule
        # The workspace's rule file that has `rule`, if one does.
        self.file = file
        self.controls = controls
        self.status = status
        self.rpc_code = rpc_code
        self.retry_after = retry_after
        self.after_leaving = False

    @property
    def http_status(self) -> int:
        return self.status or STATUS[self.reason]
