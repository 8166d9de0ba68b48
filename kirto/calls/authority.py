"""A server's authority over its calls: the stop switches, addresses, traffic and secrets in its database."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import msgspec
from django.db import transaction

from kirto import workspaces
from kirto.accounts import secrets
from kirto.accounts.models import User
from kirto.calls import environment, stop_switches
from kirto.calls.models import ConnectionTraffic
from kirto.calls.rate_limits import Traffic
from kirto.calls.stop_switches import ALL_CALLS
from kirto.connectors.calls import Call, CallError
from kirto.database.sql import Session, give_back_connection

_OFFERED = (
    'SELECT 1 FROM modeler_offer WHERE workspace = %s AND kind = \'connection\' AND "key" = %s AND "to" = %s'
)


@dataclass(frozen=True, kw_only=True)
class ServerAuthority:
    """Each question ends by giving the database connection back, since the call's wait comes next."""

    # False if the transaction that has just leased the call found no switch at all.
    any_switches: bool = True
    # Whose test button this is. An admin's may send a secret to an origin that it is not paired with.
    tester: User | None = None
    # An admin is publishing the call's connection, which stores the pairing if it goes through.
    publishing: bool = False
    _lent: set[tuple[str, str, bool]] = field(default_factory=set)

    def stop_reason(self, call: Call) -> str | None:
        """The switches of a connection's owner hold for those whom it is offered to."""
        if not (self.any_switches or call.owner):
            return None
        try:
            reason = stop_switches.stop_reason(*stop_switches.over(call))
            if call.owner and call.connection and not reason:
                with workspaces.within(call.owner):
                    theirs = stop_switches.stop_reason(ALL_CALLS, ("connection", call.connection.name))
                return theirs and f"in '{call.owner}', {theirs}"
            return reason
        finally:
            give_back_connection()

    def check(self, call: Call) -> None:
        if call.owner and call.connection:
            try:
                offered = Session().query(_OFFERED, call.owner, call.connection.name, workspaces.current())
            finally:
                give_back_connection()
            if not offered:
                message = f"'{call.owner}' no longer offers the connection '{call.connection.name}'."
                raise CallError("NOT_OFFERED", message)

    def environment(self, call: Call) -> dict[str, str]:
        try:
            return environment.of_call(call)
        finally:
            give_back_connection()

    @contextmanager
    def traffic(self, call: Call) -> Iterator[Traffic]:
        """Those whom a connection is offered to share its owner's limit."""
        assert call.connection is not None
        try:
            with workspaces.within(call.owner or workspaces.current()), transaction.atomic():
                rows = ConnectionTraffic.objects.select_for_update()
                row, _ = rows.get_or_create(connection=call.connection.name)
                traffic = msgspec.convert(row.traffic, Traffic)
                yield traffic
                row.traffic = msgspec.to_builtins(traffic)
                row.save(update_fields=["traffic"])
        finally:
            give_back_connection()

    def secret(self, call: Call, name: str) -> str:
        oauth2 = bool(call.connection and call.connection.oauth2)
        try:
            if call.owner:
                with workspaces.within(call.owner):
                    return secrets.resolve(name, *call.origins, oauth2=oauth2)
            if self.publishing:
                return secrets.lookup(name)
            if self.tester:
                secrets.lookup(name)
                value = secrets.lend(name, call.origins, self.tester, oauth2)
                self._lent.update((name, origin, oauth2) for origin in call.origins)
                return value
            return secrets.resolve(name, *call.origins, oauth2=oauth2)
        except secrets.SecretError as error:
            raise CallError(error.code, str(error)) from None
        finally:
            give_back_connection()

    def pair_tested(self) -> None:
        """For a test that has passed. A secret that was removed meanwhile stays unpaired."""
        for name, origin, oauth2 in sorted(self._lent):
            with suppress(secrets.NotPaired):
                secrets.pair(name, origin, self.tester, oauth2)
