"""`kirto env`."""

from typing import Annotated

import typer

from kirto.workspaces import DEFAULT
from kirto_web.workspace_option import WorkspaceOption, prepare_in

env = typer.Typer(help="The values of ${env.NAME} in endpoints and base URLs.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(env, name="env")


@env.command("set")
def set_value(
    name: str,
    value: Annotated[str, typer.Argument(help="An address, or a part of one. It is no secret.")],
    pair: Annotated[
        list[str] | None,
        typer.Option(metavar="SECRET", help="A secret that may go to the new address. Repeat for more."),
    ] = None,
    workspace: WorkspaceOption = DEFAULT,
) -> None:
    """Set a value. The next call of every case uses it, also of those that are running."""
    prepare_in(workspace)
    from django.db import transaction

    from kirto.api.problems import Unacceptable
    from modeler.environment import set_variable, unpaired, users

    try:
        with transaction.atomic():
            set_variable(name, value, None, pair or ())
    except Unacceptable as refusal:
        typer.echo(str(refusal), err=True)
        raise typer.Exit(2) from None
    typer.echo(f"Set {name} in the workspace {workspace}.")
    for each in unpaired(users().get(name, ())):
        typer.echo(
            f"The secret {each.secret} may not go to {each.origin}. To allow it, add --pair {each.secret}"
        )


@env.command()
def unset(name: str, workspace: WorkspaceOption = DEFAULT) -> None:
    """Remove a value."""
    prepare_in(workspace)
    from kirto.calls import environment

    if not environment.remove(name, None):
        typer.echo(f"The workspace {workspace} has no variable {name!r}.", err=True)
        raise typer.Exit(2)
    typer.echo(f"Removed {name} from the workspace {workspace}.")


@env.command("list")
def list_values(workspace: WorkspaceOption = DEFAULT) -> None:
    """List the values."""
    prepare_in(workspace)
    from kirto.calls import environment

    for name, value in sorted(environment.values().items()):
        typer.echo(f"{name}={value}")
