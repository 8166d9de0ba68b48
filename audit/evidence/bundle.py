"""The evidence file: a case's export, then Gate's records of its calls, the case's files, and a signed list.

Each of Gate's records verifies alone, so the file shows nothing of any other caller. The list names the
case's head and the hash of each record and file, so none can be left out or swapped. Nothing here needs
Django.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from typing import IO

import msgspec

from audit.evidence.file_lines import named_in, set_apart
from audit.evidence.sign_offs import SignOff
from kirto.gate.trail.calls import Call, calls_in
from kirto.gate.trail.export import RecordLine, Statement, numbered
from kirto.ledger.export import Export, read_export
from kirto.ledger.links import Broken, check_keys_once
from kirto.ledger.signing import Verifier, key_id
from kirto.record import Record, steps_in

GATES_PART = re.compile(rb'^\s*\{"type":"(?:record|calls)"', re.MULTILINE)


class CallList(Statement, tag="calls", kw_only=True):
    case: str
    case_head: str
    records: list[str]
    # Left out where a workspace has never asked for a sign-off.
    sign_offs: list[SignOff] | msgspec.UnsetType = msgspec.UNSET
    files: list[str] | msgspec.UnsetType = msgspec.UNSET


@dataclass(frozen=True)
class Evidence:
    """`listing` is None for a plain export of a case."""

    export: Export
    records: list[RecordLine]
    listing: CallList | None
    # By hash, whether the content that is there matches it.
    files: Mapping[str, bool] = field(default_factory=dict)

    @property
    def case(self) -> str:
        return self.export.head.chain

    @cached_property
    def record(self) -> Record:
        return Record(steps_in(self.export.links), self._source)

    def _source(self, hash: str) -> bytes:
        if hash not in self.export.sources:
            raise Broken(f"source {hash[:12]}, which the case ran on, was removed")
        return self.export.sources[hash]

    def calls(self) -> dict[str, Call]:
        return calls_in(self.records)

    @property
    def listed_files(self) -> list[str]:
        return (self.listing and self.listing.files) or []

    def lines(self, files: Iterable[bytes] = ()) -> Iterator[bytes]:
        """`files` are the lines of the listed files."""
        yield from self.export.lines()
        yield from (line.line() for line in self.records)
        yield from files
        if self.listing:
            yield self.listing.line()

    def signers(self) -> list[str]:
        """The ids of the keys that signed any part, the case's first."""
        signatures = [self.export.head.signature, *(line.signature for line in self.records)]
        signatures += [self.listing.signature] if self.listing else []
        return list(dict.fromkeys(map(key_id, signatures)))

    def verify(self, trusted: Verifier | None = None) -> bool:
        """Raises Broken. Says whether the case was erased."""
        erased = self.export.verify(trusted)
        if self.listing is None:
            if self.records or self.files:
                raise Broken("the file was cut short: Gate's signed list does not follow its records")
            return erased
        verifier = self.listing.check(trusted, "Gate's list of calls")
        if (self.listing.case, self.listing.case_head) != (self.case, self.export.head.hash):
            raise Broken("Gate's list of calls was made for another case, or for another export of it")
        if [line.hash for line in self.records] != self.listing.records:
            raise Broken("Gate's records are not those on its list: one was removed, added, moved or altered")
        for number, line in enumerate(self.records, 1):
            try:
                line.check(verifier)
            except (Broken, ValueError) as error:
                raise Broken(f"Gate's record {number}: {error}") from error
        self._verify_files()
        return erased

    def _verify_files(self) -> None:
        if added := self.files.keys() - set(self.listed_files):
            raise Broken(f"the file {min(added)[:12]} was added: it is not on the signed list")
        for hash in self.listed_files:
            if not self.files.get(hash):
                name = named_in(self.record).get(hash, (hash[:12],))[0]
                wrong = "was altered: it does not match its SHA-256" if hash in self.files else "is missing"
                raise Broken(f"the file '{name}' {wrong}")


_decode = msgspec.json.Decoder(RecordLine | CallList).decode


def read_evidence(content: bytes | IO[bytes]) -> Evidence:
    """Raises NotAnExport or Broken. `Evidence.verify` checks the signatures."""
    return evidence_in(*set_apart(BytesIO(content) if isinstance(content, bytes) else content))


def evidence_in(content: bytes, files: Mapping[str, bool]) -> Evidence:
    """Of what `set_apart` gives."""
    border = found.start() if (found := GATES_PART.search(content)) else len(content)
    export, before = read_export(content[:border]), content.count(b"\n", 0, border)
    records: list[RecordLine] = []
    listing = None
    for number, text in numbered(content[border:].splitlines()):
        try:
            line = _decode(text)
            check_keys_once(text, line)
        except (ValueError, RecursionError) as error:
            raise Broken(f"line {before + number}: the file was altered or cut short: {error}") from error
        if listing is not None:
            raise Broken(f"line {before + number}: the file was altered: a line follows Gate's signed list")
        if isinstance(line, CallList):
            listing = line
        else:
            records.append(line)
    return Evidence(export, records, listing, files)
