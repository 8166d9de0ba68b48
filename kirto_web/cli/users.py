"""`kirto users`: add people and let them in."""

from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand

users = typer.Typer(help="Add people and let them sign in.", no_args_is_help=True)


def register(app: typer.Typer) -> None:
    app.add_typer(users, name="users")


def _refuse(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(2)


class SeveralValues(TyperCommand):
    """Once the name is given, reads `--role a b` as `--role a --role b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spread: list[str] = []
        for word in args:
            repeats = spread[-2:-1] in (["--role"], ["--group"]) and not args[0].startswith("-")
            spread += [spread[-2], word] if repeats and not word.startswith("-") else [word]
        return super().parse_args(ctx, spread)


@users.command(cls=SeveralValues)
def add(
    name: Annotated[str, typer.Argument(help="The user name, as models and records spell it.")],
    role: Annotated[
        list[str], typer.Option(help="admin, modeler, operator, participant or auditor. Repeat for more.")
    ],
    group: Annotated[list[str] | None, typer.Option(help="A group to join. Repeat for more.")] = None,
    email: Annotated[str, typer.Option(help="Where mail about tasks goes.")] = "",
    token: Annotated[bool, typer.Option("--token", help="Print an API token as the last line.")] = False,
) -> None:
    """Add a user and print a link that signs them in once."""
    from kirto_web.boot import prepare

    prepare()
    from django.conf import settings

    from kirto.accounts import links, people, tokens

    try:
        user = people.add_user(name, _each(role), _each(group or []), email=email)
    except people.Refused as refusal:
        _refuse(str(refusal))
    typer.echo(f"Added {user.username} ({', '.join(user.roles)}).")
    typer.echo(f"Sign in once at {settings.KIRTO_PUBLIC_URL}{links.sign_in_path(user)}")
    if token:
        typer.echo("API token, shown only now:")
        typer.echo(tokens.issue(user, "command line"))


def _each(options: list[str]) -> list[str]:
    return [word.strip() for option in options for word in option.split(",")]


@users.command()
def link(name: Annotated[str, typer.Argument(help="The user name.")]) -> None:
    """Print a link that signs a user in once, for someone who has no password or has lost it."""
    from kirto_web.boot import prepare

    prepare()
    from django.conf import settings

    from kirto.accounts import administration, links
    from kirto.accounts.models import User

    user = User.objects.filter(username=name, is_active=True).first()
    if user is None:
        _refuse(f"There is no active user {name!r}.")
    administration.record("link.issued", None, user=user.username)
    typer.echo(f"{settings.KIRTO_PUBLIC_URL}{links.sign_in_path(user)}")


@users.command("list")
def list_users() -> None:
    """List the users with their roles and groups."""
    from kirto_web.boot import prepare

    prepare()
    from kirto.accounts.models import User

    for user in User.objects.order_by("username"):
        state = "active" if user.is_active else "deactivated"
        typer.echo(f"{user.username}\t{','.join(user.roles)}\t{','.join(user.group_names)}\t{state}")
