"""`kirto audit evidence`, `print`, `unpack` and `cross-check`: one case under both records."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from kirto_web import trust
from kirto_web.gate_cli import AnySigner, Keys, rereadable, stop, trusted_keys
from kirto_web.terminal import printable

if TYPE_CHECKING:
    from audit.evidence.bundle import Evidence
    from kirto.gate.trail.calls import Call


def register(audit: typer.Typer) -> None:
    audit.command("evidence")(export)
    audit.command("print")(print_page)
    audit.command("unpack")(unpack)
    audit.command("cross-check")(cross_check)


def export(case: UUID) -> None:
    """Write a case's record, with its files and its calls from Gate's trail, to standard output."""
    from kirto_web import boot

    boot.prepare_to_check()
    from audit.evidence.stored import evidence_of, whole_lines
    from kirto.files.errors import StoreUnavailable
    from kirto.ledger.links import Broken

    if not boot.enter_workspace_of(case):
        stop(2, f"There is no case {case}.")
    try:
        sys.stdout.buffer.writelines(whole_lines(evidence_of(case)))
    except StoreUnavailable as error:
        stop(2, str(error))
    except Broken as broken:
        stop(1, f"The record cannot be exported: {broken}.")


def _verified(file: Path) -> tuple["Evidence", bool]:
    from audit.evidence.bundle import read_evidence
    from kirto.ledger.export import NotAnExport
    from kirto.ledger.links import Broken

    try:
        with rereadable(file) as content:
            evidence = read_evidence(content)
        return evidence, evidence.verify()
    except NotAnExport as error:
        stop(2, f"{file}: {error}")
    except Broken as broken:
        stop(1, f"{file} is not whole: {broken}")


def _trail(file: Path) -> tuple[dict[str, "Call"], list[str]]:
    """Its calls, and the ids of the keys that signed it."""
    from kirto.gate.trail.calls import calls_in
    from kirto.gate.trail.export import NotATrail, RecordLine, checked, manifest_in
    from kirto.ledger.links import Broken
    from kirto.ledger.signing import key_id

    def noted(record: RecordLine) -> RecordLine:
        signers.add(key_id(record.signature))
        return record

    with rereadable(file) as lines:
        try:
            manifest = manifest_in(lines)
            signers = manifest.signers()
            lines.seek(0)
            return calls_in(map(noted, checked(lines, manifest, None))), sorted(signers)
        except NotATrail as error:
            stop(2, f"{file}: {error}")
        except Broken as broken:
            stop(1, f"{file} is not whole: {broken}")


def print_page(file: Path, jwks: Keys = None, any_signer: AnySigner = False) -> None:
    """Write an evidence file to standard output as HTML, offline. Exits with 1 unless it replays."""
    from audit.evidence.page import checked, render
    from kirto.engine.codec import UnknownKind
    from kirto.ledger.links import Broken

    trusted, (evidence, _) = trusted_keys(jwks, any_signer), _verified(file)
    try:
        verdict = checked(evidence, trusted)
        sys.stdout.buffer.write(render(evidence, verdict))
    except (Broken, UnknownKind) as error:
        typer.echo(printable(f"{file} cannot be printed: {error}"), err=True)
        raise typer.Exit(1) from error
    if verdict.finding:
        advice = f" {trust.advice(jwks)}" if verdict.outcome == "unknown_signer" else ""
        typer.echo(printable(verdict.message + advice), err=True)
        raise typer.Exit(1)


def unpack(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An evidence file.")],
    folder: Annotated[Path, typer.Argument(file_okay=False, help="Where its files go.")],
    jwks: Keys = None,
    any_signer: AnySigner = False,
) -> None:
    """Verify an evidence file, offline, and write the case's files into a folder."""
    from audit.evidence.file_lines import Piece, named_in, set_apart
    from kirto.files.names import name_on_disk

    trusted, (evidence, _) = trusted_keys(jwks, any_signer), _verified(file)
    if trusted and (unknown := trusted.unknown(evidence.signers())):
        stop(1, f"{file} is signed by key {unknown}, which is not trusted. {trust.advice(jwks)}")
    names = named_in(evidence.record) if evidence.files else {}
    paths = {
        hash: folder / name_on_disk(name, hash) for hash, (name, _) in names.items() if hash in evidence.files
    }

    def append(piece: Piece) -> None:
        if path := paths.get(piece.sha256):
            with path.open("ab") as written:
                written.write(piece.base64)

    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path in paths.values():
            path.write_bytes(b"")
        with rereadable(file) as lines:
            set_apart(lines, append)
    except OSError as error:
        stop(2, f"Cannot write to {folder}: {error.strerror}.")
    typer.echo("\n".join(map(str, paths.values())) or "The evidence holds no files.")


def cross_check(
    files: Annotated[list[Path], typer.Argument(help="Evidence files or, with --trail, exports of cases.")],
    trail: Annotated[
        Path | None, typer.Option(help="Gate's whole trail, from `kirto-gate audit export`.")
    ] = None,
    jwks: Keys = None,
    any_signer: AnySigner = False,
    all_cases: Annotated[
        bool,
        typer.Option(
            "--all-cases", help="The files are every case there is: a call that claims another is a finding."
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One line for each finding or note.")] = False,
) -> None:
    """Compare cases with Gate's trail, offline: 0 when they agree, 1 when they do not."""
    import msgspec

    from audit.evidence.crosscheck import Remark, compare, other_writes, outside_cases
    from audit.signed_approvals import check_signed_approvals
    from kirto.engine.codec import UnknownKind
    from kirto.ledger.links import Broken

    def check_signers(file: Path, case: str, signers: list[str]) -> None:
        if trusted and (unknown := trusted.unknown(signers)):
            message = f"{file} is signed by key {unknown}, which is not among the trusted keys"
            remarks.append(Remark("unknown_signer", case, "", message))

    trusted = trusted_keys(jwks, any_signer)
    remarks: list[Remark] = []
    whole, cases, agreed = None, set(), 0
    if trail:
        whole, signers = _trail(trail)
        check_signers(trail, "", signers)
    for file in files:
        evidence, erased = _verified(file)
        check_signers(file, evidence.case, evidence.signers())
        if evidence.listing is None and whole is None:
            stop(
                1,
                f"{file} lacks Gate's list of calls. It was cut short, or it needs --trail beside it.",
            )
        cases.add(evidence.case)
        if erased:
            remarks.append(
                Remark("note", evidence.case, "", "the case was erased, so its calls cannot be compared")
            )
            continue
        try:
            comparison = compare(evidence, evidence.calls() | (whole or {}))
            remarks += comparison.remarks
            agreed += comparison.agreed
            check_signers(file, evidence.case, check_signed_approvals(evidence.export, trusted))
        except Broken as broken:
            remarks.append(Remark("bad_signature", evidence.case, "", str(broken)))
        except UnknownKind as error:
            stop(1, printable(f"{file} holds what this version of Kirto cannot read: {error}"))
        for id in sorted(evidence.calls().keys() - whole.keys()) if whole is not None else ():
            message = "the evidence has a call that the trail lacks: the trail is older, or was rolled back"
            remarks.append(Remark("missing_from_trail", evidence.case, id, message))
    if whole is not None:
        remarks += outside_cases(whole, cases, all_cases)
        remarks += other_writes(whole, cases, all_cases)

    findings = sum(remark.finding for remark in remarks)
    for remark in remarks:
        where = ", ".join(
            f"{name} {id}" for name, id in (("case", remark.case), ("trail", remark.trail)) if id
        )
        line = f"{'Finding' if remark.finding else 'Note'}: {remark.message}" + (
            f" ({where})" if where else ""
        )
        typer.echo(msgspec.json.encode(remark) if as_json else printable(line))
    if not as_json:
        if trusted is None:
            typer.echo(trust.NOT_CHECKED)
        elif any(remark.kind == "unknown_signer" for remark in remarks):
            typer.echo(trust.advice(jwks))
        typer.echo(f"Cases: {len(cases)}, calls that agree: {agreed}, findings: {findings}")
    raise typer.Exit(1 if findings else 0)
