"""The rule files that are published, compiled, and how each process keeps up with them.

Gate fails closed. No call is judged by a list of files that is older than `FRESH_SECONDS`, and a file that
this process cannot compile refuses its workspace's calls.
"""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from kirto.engine.documents import Unreadable
from kirto.gate.config.regimes import Layer, Regime
from kirto.gate.config.schema import RULE_FILE_SUFFIX, RuleFile
from kirto.gate.lookups import Database
from kirto.gate.models import PublishedRules
from kirto.gate.refusals import Reason, Refusal
from kirto.gate.rule_files.reading import binding, layers_of, read
from kirto.gate.trail.records import FileVersion
from kirto.workspaces import current

FRESH_SECONDS = 3

log = logging.getLogger(__name__)


class CompiledFile:
    """With an `error`, it has no layers."""

    def __init__(self, workspace: str, version: FileVersion, content: bytes) -> None:
        self.version, self.error = version, ""
        self.settings = RuleFile()
        self.layers: dict[str, Layer] = {}
        try:
            document = read(version.name + RULE_FILE_SUFFIX, content)
            if document.errors:
                raise Unreadable(document.errors[0].message)
            self.settings = document.definitions[0].model
            self.layers = layers_of(self.settings, version.name, workspace)
        except Exception as error:
            # Whatever it is, it must stop only this workspace's calls.
            self.error = (
                f"version {version.version} of the rule file {version.name} cannot be applied: {error}"
            )


class WorkspaceRules:
    """One workspace's files, in the order of their names."""

    def __init__(self, files: Iterable[CompiledFile]) -> None:
        self.files = sorted(files, key=lambda file: file.version.name)
        self.versions = tuple(file.version for file in self.files)
        self.error = next((file.error for file in self.files if file.error), "")

    def tighten(self, regime: Regime, profile: str) -> Regime:
        return _tightened(self, regime, profile)

    def refuse_if_unreadable(self) -> None:
        if self.error:
            raise Refusal(Reason.GATE_UNAVAILABLE, self.error)


@lru_cache(1024)
def _tightened(rules: WorkspaceRules, regime: Regime, profile: str) -> Regime:
    return Regime(
        [*regime.layers, *(layer for file in rules.files for layer in binding(file.layers, profile))]
    )


def of_this_workspace() -> WorkspaceRules:
    """For the screens. The doors ask `Follower`."""
    return _compiled(current(), tuple(_row(each) for each in PublishedRules.objects.order_by("name")))


Row = tuple[FileVersion, bytes]


def _row(published: PublishedRules) -> Row:
    return FileVersion(published.name, published.version, published.hash), bytes(published.content)


@lru_cache(64)
def _compiled(workspace: str, rows: tuple[Row, ...]) -> WorkspaceRules:
    return WorkspaceRules(CompiledFile(workspace, *row) for row in rows)


class Follower:
    """`workspaces` has only those with a file. Housekeeping refreshes it, so a call seldom has to."""

    def __init__(self, database: Database) -> None:
        self.workspaces: dict[str, WorkspaceRules] = {}
        self.fresh_until = 0.0
        self._database = database
        self._turn = asyncio.Lock()

    async def refresh(self, only_if_stale: bool = False) -> None:
        async with self._turn:
            asked = time.monotonic()
            if only_if_stale and asked < self.fresh_until:
                return
            known = {name: rules.versions for name, rules in self.workspaces.items()}
            for workspace, rows in (await self._database.run(_changes, known)).items():
                if not rows:
                    del self.workspaces[workspace]
                    continue
                self.workspaces[workspace] = rules = await asyncio.to_thread(_compiled, workspace, rows)
                if rules.error:
                    log.error("Gate refuses the calls of the workspace %s: %s", workspace, rules.error)
            self.fresh_until = asked + FRESH_SECONDS


def _changes(known: dict[str, tuple[FileVersion, ...]]) -> dict[str, tuple[Row, ...]]:
    """All the files of each workspace in which one has come, changed or gone."""
    live: dict[str, set[FileVersion]] = defaultdict(set)
    for workspace, name, number, hash in PublishedRules.everywhere.values_list(
        "workspace", "name", "version", "hash"
    ):
        live[workspace].add(FileVersion(name, number, hash))
    changes = {
        workspace: tuple(map(_row, PublishedRules.everywhere.filter(workspace=workspace).order_by("name")))
        for workspace in {*known, *live}
        if live[workspace] != set(known.get(workspace, ()))
    }
    return {workspace: rows for workspace, rows in changes.items() if rows or workspace in known}
