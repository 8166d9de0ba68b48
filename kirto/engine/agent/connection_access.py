"""What is wrong with a connection's `oauth2`, `tls`, `rateLimit` and `paging`."""

from collections.abc import Iterator

from kirto.engine.agent.definitions import Connection, Paging
from kirto.engine.expressions import ExpressionSyntaxError, condition_expression, value_expression

FIELDS = ("oauth2", "tls", "rateLimit", "paging")
NOT_OVER_HTTP = ("email", "script", "jq")
OWN_PARAMETERS = ("grant_type", "client_id", "client_secret", "scope")


def faults(connection: Connection) -> Iterator[tuple[str, str]]:
    """The field that each finding is about, and the finding."""
    oauth2, tls, limit = connection.oauth2, connection.tls, connection.rate_limit
    for field, given in (("oauth2", oauth2), ("tls", tls)):
        if given and (connection.type in NOT_OVER_HTTP or not connection.endpoint):
            yield field, f"{field} is for a connection whose endpoint is reached over HTTP"
    if oauth2:
        if not (connection.secret_ref or (tls and tls.certificate_ref)):
            yield "oauth2", "oauth2 needs the client's secret in secretRef, or a client certificate"
        if (connection.username and connection.type != "mailbox") or connection.auth_header:
            yield "oauth2", "oauth2 sends a bearer token, so it cannot go with username or authHeader"
        for name in OWN_PARAMETERS:
            if name in oauth2.parameters:
                yield "oauth2", f"oauth2.parameters cannot hold '{name}', which Kirto sets"
    urls = (connection.endpoint or "", oauth2.token_url if oauth2 else "")
    if connection.tls_refs and not any(url.lower().startswith(("https://", "imap", "${")) for url in urls):
        yield "tls", "tls needs an endpoint that starts with https://"
    if limit and not (limit.per_second or limit.concurrent):
        yield "rateLimit", "rateLimit needs perSecond, concurrent or both"
    if connection.paging:
        if connection.type not in ("http", "openapi"):
            yield "paging", "paging is for a connection of type http or openapi"
        yield from (("paging", message) for message in _paging_faults(connection.paging))


def _paging_faults(paging: Paging) -> Iterator[str]:
    if paging.parameter and not paging.next:
        yield "paging.parameter needs paging.next, which gives its value"
    if paging.items.startswith(("=", "$")):
        yield "paging.items is a path into the body, such as data.orders, and not an expression"
    for name, text, read, known in (
        ("when", paging.when, condition_expression, {"path", "tool"}),
        ("next", paging.next, value_expression, {"reply", "items", "pages", "total"}),
    ):
        try:
            if text and not read(text).names & known:
                yield f"paging.{name} must be an expression that reads one of {', '.join(sorted(known))}"
        except ExpressionSyntaxError as error:
            yield f"paging.{name}: {error}"
