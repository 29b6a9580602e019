"""Gathers the commands, and turns errors into one clear message."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterator
from importlib import metadata

import click

from unoarena._core.engine import build
from unoarena._core.text import printable
from unoarena.errors import UnoArenaError

_EXTRAS = {
    "server": "alembic celery cronsim cryptography grpc_health grpc_reflection jinja2 kombu "
    "numpy prometheus_client psutil psycopg pydantic python_calamine redis sqlalchemy "
    "starlette uvicorn",
    "rl": "gymnasium pettingzoo",
}


def _commands() -> Iterator[click.Command]:
    upper_layers = metadata.distribution("unoarena").entry_points.select(group="unoarena.commands")
    for name in ["unoarena._cli", *(entry.value for entry in upper_layers)]:
        for module in pkgutil.iter_modules(importlib.import_module(name).__path__):
            yield from getattr(importlib.import_module(f"{name}.{module.name}"), "COMMANDS", ())


def _print_version(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(f"unoarena {metadata.version('unoarena')} ({build()})")
        context.exit()


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version, and whether it is compiled.",
)
def unoarena() -> None:
    """Rated UNO tournaments between programs. To see one run, try: unoarena demo"""


def _explain(error: Exception) -> str | None:
    if isinstance(error, UnoArenaError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        for extra, modules in _EXTRAS.items():
            if (error.name or "").partition(".")[0] in modules.split():
                return (
                    f"This command needs the {extra} extra. "
                    f"In a clone of the project, run: pip install '.[{extra}]'"
                )
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return None


def main() -> None:
    # gRPC's own log lines would bury our messages.
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    for command in _commands():
        unoarena.add_command(command)
    try:
        unoarena(prog_name="unoarena")
    except Exception as error:
        message = _explain(error)
        if message is None:
            raise
        click.echo(f"Error: {printable(message)}", err=True)
        sys.exit(1)
