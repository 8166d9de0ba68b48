"""Checks across sections: names are unique, references resolve and amounts make sense."""

from collections.abc import Collection, Sequence
from decimal import Decimal
from typing import Any

from kirto.gate.config.reading import Mistake, Where
from kirto.gate.config.schema import Configuration, Controls, Credential, HttpService, RuleFile, Upstream
from kirto.gate.wire import is_forwarded

UPSTREAMS = ("providers", "mcp_servers", "peer_agents", "http_services")
NAMED = ("credentials", "identity_providers", *UPSTREAMS, "profiles")
MOST_MONEY = 10**9


def check(config: Configuration) -> None:
    names = {section: _unique(getattr(config, section), (section,)) for section in NAMED}
    for section in UPSTREAMS:
        upstream: Upstream
        for index, upstream in enumerate(getattr(config, section)):
            _known(upstream.credential, names["credentials"], "`credentials`", (section, index, "credential"))
            _amount(getattr(upstream, "price", None), (section, index, "price"))
    for index, provider in enumerate(config.providers):
        alike = [p.name for p in config.providers if p.api == provider.api and p is not provider]
        _known(provider.fallback, alike, f"other {provider.api} provider", ("providers", index, "fallback"))
    for index, service in enumerate(config.http_services):
        _http_service(service, ("http_services", index))
    if (source := config.permit_keys) and bool(source.jwks_url) == bool(source.jwks_file):
        raise Mistake(("permit_keys",), "expected either `jwks_url` or `jwks_file`")
    issuers = set()
    for index, issuer in enumerate(config.identity_providers):
        _known(
            issuer.profile or None, names["profiles"], "`profiles`", ("identity_providers", index, "profile")
        )
        if issuer.issuer in issuers:
            raise Mistake(("identity_providers", index, "issuer"), "this issuer is declared twice")
        issuers.add(issuer.issuer)
    for index, credential in enumerate(config.credentials):
        _credential(credential, names["identity_providers"], ("credentials", index))
    for index, price in enumerate(config.prices):
        for field in ("input", "output", "cached_input", "cache_write", "cache_write_1h"):
            _amount(getattr(price, field), ("prices", index, field))
    check_lists(config)


def check_lists(config: Configuration | RuleFile) -> None:
    _unique(config.profiles, ("profiles",))
    _controls(config, ())
    for index, profile in enumerate(config.profiles):
        _controls(profile, ("profiles", index))


def _controls(controls: Controls, where: Where) -> None:
    _unique(controls.access_rules, (*where, "access_rules"))
    _unique(controls.guardrails, (*where, "guardrails"))
    counters = set()
    for index, budget in enumerate(controls.budgets):
        here = (*where, "budgets", index)
        _amount(budget.money, (*here, "money"))
        units = [unit for unit in ("calls", "tokens", "money") if getattr(budget, unit) is not None]
        if units and budget.of_value:
            raise Mistake(
                here,
                f"a budget of {units[0]} takes only `per` and `scope`; a value needs a budget of its own",
            )
        if not units and not budget.of_value:
            raise Mistake(here, "a budget needs calls, tokens or money, or an amount of a value")
        for unit in units:
            if (unit, budget.per, budget.scope) in counters:
                raise Mistake(
                    here, f"there is already a budget of {unit} per {budget.per} and {budget.scope}"
                )
            counters.add((unit, budget.per, budget.scope))


def _http_service(service: HttpService, where: Where) -> None:
    if "?" in service.url or "#" in service.url:
        raise Mistake((*where, "url"), "a service's address may not have a query or a fragment")
    for index, header in enumerate(service.headers):
        if not is_forwarded(header.lower().replace("_", "-")):
            raise Mistake((*where, "headers", index), f"Gate never forwards a caller's {header}")


def _credential(credential: Credential, issuers: Collection[str], where: Where) -> None:
    if credential.type == "header" and not credential.header:
        raise Mistake(where, "a header credential needs `header`, the name of the header")
    if credential.type != "token_exchange":
        return
    if not credential.client_id:
        raise Mistake(where, "a token_exchange credential needs `client_id`, Gate's name at the issuer")
    if not (credential.audience or credential.resource):
        raise Mistake(where, "a token_exchange credential needs `audience` or `resource`")
    _known(credential.identity_provider, issuers, "`identity_providers`", (*where, "identity_provider"))
    if credential.identity_provider is None and len(issuers) != 1:
        raise Mistake(where, "a token_exchange credential must name one of the `identity_providers`")


def _unique(items: Sequence[Any], where: Where) -> list[str]:
    names: list[str] = []
    for index, item in enumerate(items):
        if item.name in names:
            raise Mistake((*where, index, "name"), f"the name {item.name!r} is used twice")
        names.append(item.name)
    return names


def _known(name: str | None, names: Collection[str], kind: str, where: Where) -> None:
    if name is not None and name not in names:
        expected = f"expected one of {', '.join(names)}" if names else f"the file declares no {kind}"
        raise Mistake(where, f"{expected}, found {name!r}")


def _amount(amount: Decimal | None, where: Where) -> None:
    if amount is not None and not (amount.is_finite() and 0 <= amount <= MOST_MONEY):
        raise Mistake(where, f"expected an amount from 0 to {MOST_MONEY}, found {amount}")
