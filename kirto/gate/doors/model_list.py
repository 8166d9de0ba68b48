"""The models that this caller may use, at /v1/models, in a shape that both providers' SDKs read."""

import asyncio
from typing import Any

import aiohttp
from yarl import URL

from kirto.gate import bodies, rules
from kirto.gate.config.regimes import Regime
from kirto.gate.config.schema import Provider
from kirto.gate.doors.model import ModelDoor, endpoint, split_path
from kirto.gate.identity.callers import Identity
from kirto.gate.identity.tokens import TIMEOUT
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.wire import Answer

LIST_SECONDS = 60


class ModelListDoor(ModelDoor):
    routine = True
    screened = False
    method = "models"

    def read(self) -> None:
        self.target = split_path(self.request.path)[1].removeprefix("models").removeprefix("/")
        if self.request.method != "GET":
            raise Refusal(Reason.INVALID_REQUEST, "/v1/models takes GET", status=405)

    async def answer(self, identity: Identity, regime: Regime) -> Answer:
        providers = self.policy.config.providers
        offered = await asyncio.gather(*[self._offered(provider, identity) for provider in providers])
        models: dict[str, Any] = {}
        for provider, names in zip(providers, offered, strict=True):
            for name in names:
                variables = {"model": name, "provider": provider.name}
                if (
                    self.policy.provider_for(name, provider.api) is provider
                    and rules.judge(regime.rules, identity.caller, "model", variables)[-1].allowed
                ):
                    models.setdefault(name, self._entry(name, provider))
        if self.target:
            if self.target not in models:
                raise Refusal(Reason.NOT_FOUND, "no such model is open to this caller")
            return Answer(200, bodies.dump(models[self.target]))
        ends = {"first_id": next(iter(models), None), "last_id": next(reversed(models), None)}
        return Answer(
            200, bodies.dump({"object": "list", "data": list(models.values()), "has_more": False, **ends})
        )

    def _entry(self, name: str, provider: Provider) -> dict[str, Any]:
        since = self.policy.loaded_at
        openai = {"id": name, "object": "model", "created": int(since.timestamp()), "owned_by": provider.name}
        return openai | {"type": "model", "display_name": name, "created_at": since}

    async def _offered(self, provider: Provider, identity: Identity) -> list[str]:
        """Names that the configuration spells out; for its patterns, the provider is asked."""
        named = [name for name in provider.models if not set(name) & set("*?[")]
        if len(named) == len(provider.models):
            return named

        async def ask() -> tuple[list[str], float]:
            url, headers = URL(endpoint(provider, "models")), dict(presented.headers)
            if provider.api == "anthropic":
                url = url.update_query(limit=1000)
                headers["anthropic-version"] = self.request.headers.get("anthropic-version", "2023-06-01")
            async with self.runtime.http.get(
                url, headers=headers, timeout=TIMEOUT, allow_redirects=False, raise_for_status=True
            ) as reply:
                listed = bodies.objects(bodies.load(presented.scrubbed(await reply.read())), "data")
            return [model["id"] for model in listed if isinstance(model.get("id"), str)], LIST_SECONDS

        try:
            presented = await self.runtime.credentials.for_upstream(provider, self.policy, identity.token)
            listed: list[str] = await self.runtime.descriptions.get((provider, presented.secret), ask)
        except (Refusal, aiohttp.ClientError, TimeoutError, ValueError):
            # One provider that is down must not hide the models of the others.
            return named
        return named + listed
