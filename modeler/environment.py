"""The environment as the published models use it: who names each variable, and what they still lack."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec import Struct

from kirto.accounts import secrets
from kirto.accounts.models import User
from kirto.api.problems import Unacceptable
from kirto.calls import environment
from kirto.calls.addressing import INVALID, with_values
from kirto.connectors import CallError
from kirto.engine import Definition
from kirto.engine.agent.definitions import Agent, Connection
from modeler.checking import FileProblem
from modeler.files import ModelFile
from modeler.pinning import latest_definitions


class Sending(Struct, frozen=True, order=True):
    """A secret, and an origin that a model would send it to."""

    secret: str
    origin: str
    oauth2: bool = False


def sendings(definition: Definition) -> Iterator[Sending]:
    """There are none while its address is not known."""
    if isinstance(definition.model, Agent | Connection):
        with suppress(CallError):
            model = with_values(definition.model, environment.values())  # type: ignore[type-var]
            oauth2 = isinstance(model, Connection) and model.oauth2 is not None
            yield from (
                Sending(name, origin, oauth2) for name in model.secret_refs for origin in model.origins
            )


def users() -> dict[str, list[Definition]]:
    """The published agents and connections that name each variable."""
    found: dict[str, list[Definition]] = {}
    for definition in latest_definitions("agent", "connection").values():
        for name in definition.model.variables:
            found.setdefault(name, []).append(definition)
    return found


def unpaired(definitions: Iterable[Definition]) -> list[Sending]:
    wanted = {each for definition in definitions for each in sendings(definition)}
    return sorted(each for each in wanted if not secrets.is_paired(each.secret, each.origin, each.oauth2))


def set_variable(name: str, value: str, by: User | None, pair: Iterable[str] = ()) -> None:
    """Refuses a value that would break a published address. Only the secrets in `pair` follow the value."""
    values, using = environment.values() | {name: environment.checked(name, value)}, users().get(name, [])
    for definition in using:
        try:
            with_values(definition.model, values)
        except CallError as error:
            if error.failure.code == INVALID:
                raise Unacceptable(str(error)) from None
    for secret in set(pair) - {each for definition in using for each in definition.model.secret_refs}:
        raise Unacceptable(f"No published model that uses {name} has the secret {secret!r}.")
    environment.store(name, value, by)
    for sending in unpaired(using):
        if sending.secret in pair:
            secrets.pair(sending.secret, sending.origin, by, sending.oauth2)


def address_warnings(files: Iterable[ModelFile]) -> Iterator[FileProblem]:
    """A file may come before its values do, so these refuse nothing."""
    for file in files:
        for model in (each.model for each in file.document.definitions):
            if isinstance(model, Agent | Connection) and model.variables:
                try:
                    with_values(model, environment.values())  # type: ignore[type-var]
                except CallError as error:
                    field = "baseURL" if isinstance(model, Agent) else "endpoint"
                    yield FileProblem(file.name, "warning", field, None, str(error))
