"""Why a provider gave no reply. One status stands for several causes, so the body decides."""

from __future__ import annotations

import re
from dataclasses import replace

import httpx2

from kirto.connectors.calls import CallError
from kirto.connectors.providers.turn import Turn
from kirto.connectors.wire import status_error
from kirto.engine.agent.context import CONTEXT_EXCEEDED
from kirto.engine.agent.fallback import QUOTA_EXHAUSTED

TOO_LONG = re.compile(
    "context_length_exceeded|maximum context length|exceeds the context window"  # OpenAI, vLLM, Mistral
    "|request too large for"  # OpenAI, of one request that is above the limit for a minute
    "|prompt is too long|input is too long|exceed context limit|request_too_large"  # Anthropic, Bedrock
    "|exceeds the maximum number of tokens allowed"  # Gemini
    "|maximum prompt length"  # xAI
    "|exceeds the available context size|exceed context window",  # llama.cpp
    re.IGNORECASE,
)
TOO_MUCH_FILE = re.compile(
    r"maximum of \d+ PDF pages|image exceeds|too many images|file_above_max_size|file.{0,40}too large", re.I
)
# Gemini speaks of a quota for a limit by the minute too. Only the quota's id tells them apart.
EXHAUSTED = re.compile(
    "insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_exceeded"  # OpenAI
    "|billing_error|spend_limit_reached|credit balance is too low|API usage limits"  # Anthropic
    r'|"quotaId":\s*"[^"]*PerDay'  # Gemini
)


def of_status(response: httpx2.Response, turn: Turn) -> CallError:
    said = _said(response) or response.text
    # Providers answer 409 to a lock that will clear.
    error = status_error(response, said, also_transient=(409,))
    cause = _cause(response, error.failure.message)
    if turn.documents and _are_files_too_large(response, cause):
        if turn.number == 1:
            names = ", ".join(f"'{file.name}'" for file in turn.files)
            return CallError("FILE_TOO_LARGE", f"The model cannot take in {names}. {error.failure.message}")
        return CallError(CONTEXT_EXCEEDED, error.failure.message)
    return cause or _waited_out(error, response.status_code in (429, 529), turn)


def _are_files_too_large(response: httpx2.Response, cause: CallError | None) -> bool:
    if cause:
        return cause.failure.code == CONTEXT_EXCEEDED
    return response.status_code == 413 or (
        response.status_code == 400 and bool(TOO_MUCH_FILE.search(response.text))
    )


def of_unreadable(response: httpx2.Response, message: str, turn: Turn) -> CallError:
    """A provider may report a failure under the status 200."""
    if said := _said(response):
        message = f"{response.url.host} reported an error: {said}"
        if cause := _cause(response, message):
            return cause
    busy = bool(said) and "rate_limit_exceeded" in response.text
    return _waited_out(CallError("INVALID_REPLY", message, retryable=True), busy, turn)


def _cause(response: httpx2.Response, message: str) -> CallError | None:
    # A failed response repeats the instruction, which may hold any words.
    text = str(response.json()["error"]) if response.is_success else response.text
    if response.status_code == 402 or EXHAUSTED.search(text):
        return CallError(QUOTA_EXHAUSTED, message)
    return CallError(CONTEXT_EXCEEDED, message) if TOO_LONG.search(text) else None


def _waited_out(error: CallError, busy: bool, turn: Turn) -> CallError:
    """A busy model is worth minutes of waiting, unless there is another to ask."""
    if busy and not turn.has_fallback:
        error.failure = replace(error.failure, busy=True)
    return error


def _said(response: httpx2.Response) -> str:
    try:
        body = response.json()
        # Gemini puts its error in a list.
        return str((body[0] if isinstance(body, list) and response.is_error else body)["error"]["message"])
    except (LookupError, TypeError, ValueError):
        return ""
