"""`kirto audit`: checking the records in the database, and looking after what signs them."""

import sys
from functools import partial
from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer

from kirto_web import boot
from kirto_web.cli import evidence, proposals

group = typer.Typer(no_args_is_help=True, help="Check records, write checkpoints, erase and rotate keys.")


@group.command()
def verify(
    checkpoint: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="Also compare with a checkpoint kept elsewhere."),
    ] = None,
) -> None:
    """Check the hashes and the signature of every record in the database."""
    boot.prepare_to_check()
    from rich.console import Console
    from rich.progress import track

    from audit import checkpoints
    from kirto.ledger.links import Broken
    from kirto.ledger.store.models import Chain

    findings: list[str | None] = list(checkpoints.cases_without_records())
    if checkpoint:
        try:
            findings += map(checkpoints.check_against, checkpoints.read_checkpoint(checkpoint.read_bytes()))
        except Broken as broken:
            findings.append(str(broken))
        except ValueError as error:
            raise typer.BadParameter(f"{checkpoint} is not a checkpoint: {error}") from error
    total = Chain.objects.count()
    findings += map(
        checkpoints.check, track(checkpoints.heads(), "Verifying", total, console=Console(stderr=True))
    )
    found = [finding for finding in findings if finding]
    for finding in found:
        print(finding)
    print(f"{total} records checked, {len(found)} findings")
    raise typer.Exit(1 if found else 0)


@group.command()
def checkpoint() -> None:
    """Write a signed list of every record's head to standard output. Keep it away from the database."""
    boot.prepare_to_check()
    from audit.checkpoints import heads, write_checkpoint

    sys.stdout.buffer.writelines(write_checkpoint(heads()))


@group.command()
def erase(case: UUID, why: Annotated[str, typer.Option(help="Kept on the record.")]) -> None:
    """Erase a closed case's data for good."""
    boot.prepare()
    from audit import erasure
    from kirto.accounts.administration import SYSTEM
    from kirto.engine import Refused
    from kirto.ledger.links import Broken

    if not boot.enter_workspace_of(case):
        raise typer.BadParameter(f"there is no case {case}")
    try:
        erasure.erase(case, SYSTEM, why)
    except (Refused, Broken) as refusal:
        typer.echo(f"The case was not erased: {refusal}.", err=True)
        raise typer.Exit(1) from refusal
    print(f"Case {case} is erased.")


@group.command("rotate-keys")
def rotate_keys() -> None:
    """Sign with new keys from now on. The old ones stay published, so old records still verify."""
    boot.prepare()
    from kirto.accounts import administration
    from kirto.accounts.workspaces import in_each_workspace
    from kirto.ledger.store.chains import keyring

    for use in keyring().uses():
        kid = keyring().rotate(use).kid
        in_each_workspace(partial(administration.record, "key.rotated", None, use=use, kid=kid))
        print(f"{use}: {kid}")


def register(app: typer.Typer) -> None:
    evidence.register(group)
    proposals.register(group)
    app.add_typer(group, name="audit")
