from collections.abc import Iterator

from django.apps import AppConfig

from kirto.accounts import configured_secrets
from kirto.accounts.configured_secrets import Use
from kirto.gate import rule_files


class GateConfig(AppConfig):
    name = "kirto.gate"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        configured_secrets.SOURCES.append(_secrets_sent)
        rule_files.register()


def _secrets_sent() -> Iterator[Use]:
    # Only the Secrets page asks, so a command's start does not wait for this import.
    from kirto.gate.api.policy import in_force

    config = in_force().policy.config
    credentials = {each.name: each for each in config.credentials}
    services = (*config.mcp_servers, *config.peer_agents, *config.http_services)
    upstreams = [(each.credential, each.base_url) for each in config.providers]
    for name, url in upstreams + [(each.credential, each.url) for each in services]:
        if (credential := credentials.get(name or "")) is None:
            continue
        if credential.type != "token_exchange":
            yield Use(credential.secret_ref, "Gate", url)
            continue
        for issuer in config.identity_providers:
            if credential.identity_provider in (None, issuer.name):
                yield Use(credential.secret_ref, "Gate", issuer.token_url or issuer.issuer)
