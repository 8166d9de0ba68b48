"""Gives a call the address that its `${env.NAME}` stand for."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TypeVar

from msgspec import structs

from kirto.connectors.calls import Call, CallError
from kirto.engine.agent.addresses import WEB, fault_of, filled_in, schemes_of
from kirto.engine.agent.definitions import Agent, Connection

NOT_SET, INVALID = "ADDRESS_NOT_SET", "ADDRESS_INVALID"

Target = TypeVar("Target", Agent, Connection)


def with_values(target: Target, values: Mapping[str, str]) -> Target:
    """Raises `CallError` if a variable has no value, or if the result is no address."""
    if not target.variables:
        return target
    if unset := [name for name in target.variables if name not in values]:
        how = "An admin sets it under Admin, Environment, or with `kirto env set`."
        raise CallError(NOT_SET, f"The address of '{target.name}' needs ${{env.{unset[0]}}}. {how}")

    def address(field: str, written: str, schemes: tuple[str, ...] = WEB) -> str:
        url = filled_in(written, values)
        if fault := fault_of(field, url, schemes):
            raise CallError(
                INVALID, f"In '{target.name}', {written} gives {url}, which is no use as {fault}."
            )
        return url

    if isinstance(target, Agent):
        return structs.replace(target, base_url=address("baseURL", target.url))
    endpoint = target.endpoint and address("endpoint", target.endpoint, schemes_of(target.type))
    oauth2 = target.oauth2 and structs.replace(
        target.oauth2, token_url=address("oauth2.tokenUrl", target.oauth2.token_url)
    )
    found = structs.replace(target, endpoint=endpoint, oauth2=oauth2)
    if found.tls_refs and not any(origin.startswith(("https://", "imap")) for origin in found.origins):
        raise CallError(INVALID, f"'{target.name}' has tls, but its address {endpoint} is not https://.")
    return found


def addressed(call: Call, environment: Callable[[Call], Mapping[str, str]]) -> Call:
    """What is wrong with the address becomes the call's refusal. One without variables asks for none."""
    target = call.connection or call.agent
    if call.refusal or not (target and target.variables):
        return call
    try:
        if isinstance(target, Agent):
            return replace(call, agent=with_values(target, environment(call)))
        return replace(call, connection=with_values(target, environment(call)))
    except CallError as error:
        return replace(call, refusal=error.failure)
