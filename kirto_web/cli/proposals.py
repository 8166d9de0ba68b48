"""`kirto audit proposal`."""

from pathlib import Path

import typer

from kirto_web import trust
from kirto_web.gate_cli import AnySigner, Keys, rereadable, stop, trusted_keys
from kirto_web.terminal import printable


def register(audit: typer.Typer) -> None:
    audit.command("proposal")(check)


def check(file: Path, jwks: Keys = None, any_signer: AnySigner = False) -> None:
    """Verify a proposal's report offline, and print it: 0 when it is whole and its signer trusted, else 1."""
    from audit.proposals.report import NotAReport, read_report
    from kirto.ledger.links import Broken
    from kirto.ledger.signing import key_id

    trusted = trusted_keys(jwks, any_signer)
    try:
        with rereadable(file) as content:
            report = read_report(content.read())
        report.verify()
        lines = report.lines()
    except NotAReport as error:
        stop(2, printable(f"{file}: {error}"))
    except (Broken, ValueError, KeyError) as broken:
        stop(1, printable(f"{file} is not whole: {broken}"))
    if trusted and (unknown := trusted.unknown([key_id(report.signature)])):
        stop(
            1, f"{file} is signed by key {unknown}, which is not among the trusted keys. {trust.advice(jwks)}"
        )
    for line in lines:
        typer.echo(printable(line))
    typer.echo("The report is whole, and signed by a trusted key." if trusted else trust.NOT_CHECKED)
