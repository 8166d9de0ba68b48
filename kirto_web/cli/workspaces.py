"""`kirto workspaces`."""

from typing import Annotated

import typer

from kirto_web import boot
from kirto_web.workspace_option import prepare_in

SIGN_OFF = "A change to what runs needs a second person's approval."
SCENARIOS = "A proposal can be approved only if its scenarios pass."

workspaces = typer.Typer(help="Keep departments apart in one installation.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(workspaces, name="workspaces")


@workspaces.command()
def add(
    name: Annotated[str, typer.Argument(help="Small letters, digits, - and _. It cannot be changed.")],
    sign_off: Annotated[bool, typer.Option("--sign-off", help=SIGN_OFF)] = False,
    scenarios: Annotated[bool, typer.Option("--passing-scenarios", help=SCENARIOS)] = False,
) -> None:
    """Add a workspace."""
    boot.prepare()
    from kirto.accounts import workspaces
    from kirto.api.problems import Unacceptable

    try:
        workspaces.add(name, None, sign_off, scenarios)
    except Unacceptable as refusal:
        typer.echo(str(refusal), err=True)
        raise typer.Exit(2) from None
    typer.echo(f"Added the workspace {name}.")


@workspaces.command("set")
def change(
    name: str,
    sign_off: Annotated[bool | None, typer.Option("--sign-off/--no-sign-off", help=SIGN_OFF)] = None,
    scenarios: Annotated[
        bool | None, typer.Option("--passing-scenarios/--no-passing-scenarios", help=SCENARIOS)
    ] = None,
) -> None:
    """Turn sign-off on or off. The change goes on the workspace's administration record."""
    prepare_in(name)
    from kirto.accounts.sign_off import change
    from kirto.api.problems import Unacceptable

    try:
        rule = change(None, sign_off, scenarios)
    except Unacceptable as refusal:
        typer.echo(str(refusal), err=True)
        raise typer.Exit(2) from None
    needs = (
        "a sign-off and passing scenarios"
        if rule.scenarios
        else "a sign-off"
        if rule.required
        else "no sign-off"
    )
    typer.echo(f"A change in {name} needs {needs}.")


@workspaces.command("list")
def list_workspaces() -> None:
    """List the workspaces."""
    boot.prepare()
    from kirto.accounts.workspaces import names

    typer.echo("\n".join(names()))
