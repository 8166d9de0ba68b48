"""The `kirto` command. Each module adds its commands, and imports what they need only when one runs."""

from importlib import import_module
from typing import Annotated

import typer

from kirto import __version__

GROUPS = (
    "serve",
    "worker",
    "workspaces",
    "users",
    "env",
    "deploy",
    "pull",
    "validate",
    "convert",
    "test",
    "plan",
    "backtest",
    "evaluate",
    "audit",
    "backup",
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"kirto {__version__}")
        raise typer.Exit


@app.callback()
def kirto(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Run processes with agents in them, and prove afterwards what happened."""


for group in GROUPS:
    import_module(f"{__name__}.{group}").register(app)


def main() -> None:
    app(prog_name="kirto")
