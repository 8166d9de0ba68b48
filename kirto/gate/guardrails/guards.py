"""The configured guardrails, compiled and sorted by hop and direction."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

import phonenumbers

from kirto.gate.config.reading import Mistake, Where
from kirto.gate.config.schema import Direction, Guardrail, Hop
from kirto.gate.guardrails import detectors

Action = Literal["block", "rewrite", "flag"]


class Guard:
    def __init__(self, spec: Guardrail, where: Where, file: str = "") -> None:
        self.spec, self.file = spec, file
        for index, region in enumerate(spec.phone_regions):
            if region not in phonenumbers.SUPPORTED_REGIONS:
                raise Mistake(
                    (*where, "phone_regions", index), f"expected a country code like GB, found {region!r}"
                )
        self.detectors = [detectors.built_in(kind, spec.phone_regions) for kind in spec.detect]
        for index, expression in enumerate(spec.patterns):
            try:
                self.detectors.append(detectors.pattern(expression, spec.longest_match))
            except ValueError as error:
                raise Mistake((*where, "patterns", index), f"this is not an RE2 pattern: {error}") from None
        if words := [word for word in spec.words if word.strip()]:
            try:
                self.detectors.append(detectors.words(words))
            except ValueError as error:
                raise Mistake((*where, "words"), f"this list cannot be searched for: {error}") from None
        if not self.detectors:
            raise Mistake(where, f"guardrail {spec.name!r} needs `detect`, `patterns` or `words`")


class Check(NamedTuple):
    spec: Guardrail
    detector: detectors.Detector
    action: Action
    # The workspace's rule file that declares it, if one does.
    file: str


class Guards:
    """The checks of one hop."""

    def __init__(self, hop: Hop, guards: Iterable[Guard]) -> None:
        self.checks: dict[Direction, list[Check]] = {"request": [], "reply": []}
        for guard in guards:
            spec = guard.spec
            for direction in (spec.directions or ("request", "reply")) if hop in spec.hops else ():
                action = spec.action
                if (action, hop, direction) == ("rewrite", "model", "reply") and not spec.directions:
                    # The provider already knows what it wrote itself, and nothing could restore it.
                    action = "flag"
                self.checks[direction] += [
                    Check(spec, detector, action, guard.file) for detector in guard.detectors
                ]
        self.any = any(self.checks.values())
