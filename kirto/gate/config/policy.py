"""The configuration, compiled for the path of a call, and the file it is kept in step with."""

import fnmatch
import hashlib
import logging
import re
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from kirto.gate.config import references
from kirto.gate.config.reading import ConfigurationError, Mistake, Source
from kirto.gate.config.regimes import Layer, Regime
from kirto.gate.config.schema import Configuration, Place, Price, Provider

log = logging.getLogger(__name__)


class Policy:
    def __init__(self, config: Configuration, digest: str) -> None:
        references.check(config)
        self.config = config
        self.digest = digest
        self.loaded_at = datetime.now(UTC)
        self.credentials = {credential.name: credential for credential in config.credentials}
        self.issuers = {issuer.issuer: issuer for issuer in config.identity_providers}
        self.providers = {provider.name: provider for provider in config.providers}
        self.mcp_servers = {server.name: server for server in config.mcp_servers}
        self.peer_agents = {peer.name: peer for peer in config.peer_agents}
        self.http_services = {service.name: service for service in config.http_services}
        self._routes = [(_glob(name), provider) for provider in config.providers for name in provider.models]
        self._prices = [(_glob(price.model), price) for price in config.prices]

        common = Layer(config, Place(), ())
        self.regimes = {"": Regime([common])}
        for index, profile in enumerate(config.profiles):
            own = Layer(profile, Place(profile.name), ("profiles", index))
            self.regimes[profile.name] = Regime([common, own])

    def provider_for(self, model: str, api: str | None = None) -> Provider | None:
        for pattern, provider in self._routes:
            if api in (None, provider.api) and pattern.match(model):
                return provider
        return None

    def price_of(self, model: str) -> Price | None:
        for pattern, price in self._prices:
            if pattern.match(model):
                return price
        return None


def _glob(pattern: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(pattern))


def compile_policy(content: bytes, file: str = "gate.yaml") -> Policy:
    source = Source(file, content)
    try:
        return Policy(source.settings(Configuration), hashlib.sha256(content).hexdigest()[:16])
    except Mistake as mistake:
        raise source.error(mistake) from None


class PolicyFile:
    """The policy in force. A file that turns bad leaves it in force, and `error` says why."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._content = Path(path).read_bytes() if path else b""
        self.policy = compile_policy(self._content, path)
        self.error = ""

    def reload(self) -> None:
        if not self.path:
            return
        try:
            content = Path(self.path).read_bytes()
            if content == self._content:
                return
            self._content = content
            if not content.strip():
                # An editor empties a file before it writes it; that must not lift every rule.
                raise ConfigurationError(self.path, 1, "the file is empty")
            self.policy, self.error = compile_policy(content, self.path), ""
            log.info("Gate loaded %s (%s)", self.path, self.policy.digest)
        except (OSError, ConfigurationError) as error:
            if isinstance(error, OSError):
                self._content = b"\0"
            if str(error) != self.error:
                log.error("Gate keeps its previous configuration: %s", error)
            self.error = str(error)


@cache
def policy_file(path: str) -> PolicyFile:
    """One per path and process, so that the screens show the very policy that the doors apply."""
    return PolicyFile(path)
