"""The `pctl` program: finds the commands, and turns bad input into one message."""

import gc
import pkgutil
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import pctl
from pctl.errors import PctlError
from pctl_cli import commands, output

ORDER = ("demo", "discover", "run", "inspect", "causes", "explain", "roots", "crosscheck", "report")
"""The commands that help lists first, in the order in which a study uses them."""


class Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except PctlError as error:
            output.message(f"Error: {error}")
            raise typer.Exit(2) from None


# Plain help starts in half the time of rich help, and leaves the brackets of formulas alone.
app = typer.Typer(
    cls=Commands,
    name="pctl",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"pctl {pctl.__version__}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find what leads to what in time series and event logs, and explain single events.

    Start with `pctl demo`, or with `pctl discover FILE` on your own data.
    """


def _register_commands() -> None:
    names = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    for name in [name for name in ORDER if name in names] + sorted(names - set(ORDER)):
        app.command(name)(import_module(f"{commands.__name__}.{name}").command)


_register_commands()


def main() -> None:
    # Names from users' data may not fit the encoding that Windows gives a redirected stream.
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Libraries create a few hundred thousand objects that live until the end. Searching them for
    # garbage, while they load and again at exit, would take a quarter of a short command's time.
    gc.set_threshold(100_000)
    try:
        app()
    finally:
        gc.freeze()
