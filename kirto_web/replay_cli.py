"""`kirto-flow-replay`. It uses argparse and loads Django only for `--case`, so that it starts quickly."""

import argparse
import os
import sys
from pathlib import Path
from typing import IO
from uuid import UUID

import msgspec

from audit.evidence.file_lines import set_apart
from audit.replay import replay, replay_file
from audit.verdicts import Verdict, altered
from kirto.ledger.export import NotAnExport
from kirto.ledger.links import Broken
from kirto.ledger.signing import Verifier
from kirto_web import trust


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="kirto-flow-replay",
        description="Verify a case's record and derive it again from its inputs. Nothing is called.",
        epilog="Exit status: 0 if all match, 1 if not, 2 for a wrong call or an unreadable file.",
    )
    record = parser.add_mutually_exclusive_group(required=True)
    record.add_argument(
        "files", nargs="*", default=[], type=Path, metavar="FILE", help="exported records, or evidence files"
    )
    record.add_argument("--case", type=UUID, metavar="ID", help="a case in this installation's database")
    parser.add_argument("--keys", type=Path, metavar="JWKS", help=trust.KEYS_HELP)
    parser.add_argument("--any-signer", action="store_true", help=trust.ANY_SIGNER_HELP)
    parser.add_argument(
        "--allow-build-mismatch",
        action="store_true",
        help="replay a record of another major or minor version",
    )
    parser.add_argument("--json", action="store_true", help="print each verdict as a line of JSON")
    return parser


def _replay_case(id: UUID, trusted: Verifier | None, any_build: bool) -> Verdict:
    from kirto_web import boot

    boot.prepare_to_check()
    from audit.stored_exports import export_of

    if not boot.enter_workspace_of(id):
        raise LookupError(f"there is no case {id} in this database")
    try:
        return replay(export_of(id), trusted, any_build)
    except Broken as broken:
        return altered(broken)


def _replay_file(lines: IO[bytes], trusted: Verifier | None, any_build: bool) -> Verdict:
    """An evidence file has Gate's records and the case's files after the export. They must verify too."""
    try:
        content, files = set_apart(lines)
        if not files and b'{"type":"calls"' not in content:
            return replay_file(content, trusted, any_build)
        from audit.evidence.bundle import evidence_in

        evidence = evidence_in(content, files)
        evidence.verify()
    except Broken as broken:
        return altered(broken)
    verdict = replay(evidence.export, trusted, any_build, evidence.signers())
    if files and verdict.matches:
        verdict.message += f" Files that match their hashes: {len(files)}."
    return verdict


def _cannot(what: object, error: Exception) -> int:
    print(f"{what}: {getattr(error, 'strerror', None) or error}", file=sys.stderr)
    return 2


def main() -> int:
    options = _parser().parse_args()
    try:
        trusted = trust.trusted_keys(options.keys, options.any_signer)
    except ValueError as error:
        print(error, file=sys.stderr)
        return 2
    try:
        return max(_check(record, trusted, options) for record in options.files or [options.case])
    except BrokenPipeError:
        # The reader, such as `head`, has gone, and Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2


def _check(record: Path | UUID, trusted: Verifier | None, options: argparse.Namespace) -> int:
    try:
        if isinstance(record, UUID):
            verdict = _replay_case(record, trusted, options.allow_build_mismatch)
        else:
            with record.open("rb") as lines:
                verdict = _replay_file(lines, trusted, options.allow_build_mismatch)
    except (OSError, LookupError, NotAnExport) as error:
        return _cannot("--case" if options.case else record, error)

    if options.json:
        print(msgspec.json.encode(verdict).decode())
    else:
        said = f"{record}: {verdict.message}" if len(options.files) > 1 else verdict.message
        # The file chose some of these words, and a terminal would act on control characters in them.
        print("".join(character if character.isprintable() else " " for character in said))
        if verdict.outcome == "unknown_signer":
            print(trust.advice(options.keys))
        elif verdict.signer_trusted:
            print(f"It is signed by the trusted key {verdict.signer}.")
        elif verdict.signer:
            print(trust.NOT_CHECKED if trusted is None else f"Its signer, {verdict.signer}, is not trusted.")
    return int(verdict.finding)
