"""`unoarena serve`."""

import logging
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from unoarena._core.terminal.output import F, note
from unoarena.errors import InvalidInputError, UnoArenaError
from unoarena_server.commands import require_server_extra

log = logging.getLogger(__name__)

_FILE = click.Path(exists=True, dir_okay=False, resolve_path=True)


def _setting(flag: str, text: str, name: str | None = None, **more: Any) -> Callable[[F], F]:
    variable = "UNOARENA_" + flag.removeprefix("--").replace("-", "_").upper()
    names = [flag, name] if name else [flag]
    return click.option(*names, envvar=variable, show_envvar=True, help=text, **more)


@click.command()
@_setting("--data-dir", "Where the arena keeps its data.", type=click.Path(path_type=Path))
@_setting("--grpc", "For bots and commands. [default: 127.0.0.1:50051]", metavar="HOST:PORT")
@_setting("--http", "For the site. [default: 127.0.0.1:8050]", metavar="HOST:PORT")
@_setting(
    "--site",
    "Whether anybody may see results, or only accounts. [default: public]",
    type=click.Choice(["public", "private"], case_sensitive=False),
)
@_setting("--site-url", "The site's address from outside, as behind a proxy.", metavar="URL")
@_setting("--guest-tables", "Let visitors play the bots without signing in.", is_flag=True)
@_setting(
    "--metrics",
    "For metrics and health checks; further processes take the next ports. [default: 127.0.0.1:0]",
    metavar="HOST:PORT",
)
@_setting(
    "--role",
    "Run this role alone, in this process.",
    type=click.Choice(["arbiter", "worker", "scheduler", "web", "house-bots"]),
)
@_setting(
    "--queues",
    "The queues that the worker takes. [default: upkeep,play,hosted,ratings]",
    metavar="NAME,...",
)
@_setting(
    "--concurrency",
    "How many tasks the worker runs at once. [default: 16]",
    type=click.IntRange(1, 256),
)
@_setting(
    "--measure-luck",
    "Of all games, on spare capacity, or only where a ranking or a ladder needs it. [default: all]",
    type=click.Choice(["all", "needed"], case_sensitive=False),
)
@_setting("--database-url", "PostgreSQL, in place of SQLite.", metavar="URL")
@_setting("--broker-url", "Redis, in place of the embedded broker.", metavar="URL")
@_setting(
    "--public-host",
    "The name by which people reach the arena. Turns on TLS, and listens on every interface.",
    metavar="NAME[:PORT]",
)
@_setting("--advertise", "Where bots and workers reach this one arbiter.", metavar="HOST[:PORT]")
@_setting(
    "--tls-cert",
    "Your own certificate chain, in PEM, for gRPC and the site.",
    "tls_certificate",
    type=_FILE,
)
@_setting("--tls-key", "Its key, in PEM.", type=_FILE)
@_setting(
    "--insecure", "Allow gRPC, and signing in to the site, without TLS off loopback.", is_flag=True
)
@_setting(
    "--upload-limit", "The largest upload, in MiB. [default: 20]", type=click.IntRange(1, 200)
)
@_setting(
    "--sandbox-requirements",
    "A requirements file of packages for uploaded bots, which each worker installs.",
    type=_FILE,
)
@_setting(
    "--sandbox-python",
    "The interpreter of another environment for uploaded bots.",
    type=click.Path(exists=True, dir_okay=False),
)
@_setting(
    "--sdk-source",
    "A wheel, or an address for pip, for the Join page. [default: the arena's own SDK]",
)
@_setting("--log-format", "[default: text]", type=click.Choice(["text", "json"]))
def serve(data_dir: Path | None, role: str | None, **given: Any) -> None:
    """Run an arena until Ctrl-C. It needs no other service."""
    require_server_extra()
    from unoarena._core.address import DEFAULT_PORT
    from unoarena._core.login import default_data_dir
    from unoarena_server.launcher import serving
    from unoarena_server.runtime import logs
    from unoarena_server.runtime.settings import Settings, embedded_broker, embedded_database
    from unoarena_server.runtime.site_address import check_site_url

    folder = (data_dir or default_data_dir()).resolve()
    options = {name: value for name, value in given.items() if value}
    options.setdefault("database_url", embedded_database(folder))
    options.setdefault("broker_url", embedded_broker(folder))
    if "public_host" in options:
        options.setdefault("grpc", f"0.0.0.0:{DEFAULT_PORT}")
    if "upload_limit" in options:
        options["upload_limit"] <<= 20
    if "sandbox_python" in options:
        options["sandbox_python"] = os.path.abspath(options["sandbox_python"])
    if "site_url" in options:
        options["site_url"] = check_site_url(options["site_url"])
    if options.get("guest_tables") and options.get("site") == "private":
        raise InvalidInputError("A private site has no guests. Leave out --guest-tables.")
    settings = Settings(**options, data_dir=str(folder))
    logs.configure(role or "serve", settings.log_format)

    def announce(endpoints: serving.Endpoints) -> None:
        ready = f"The {role} role is ready." if role else "The arena is ready."
        if settings.log_format == "json":
            log.info("%s", ready)
            return
        note(f"{ready} Stop it with Ctrl-C.")
        if "http" in endpoints:
            note(f"  Site         {settings.site_url or endpoints['http']}")
        if "grpc" in endpoints and (settings.site_url or not role):
            link = (folder / "admin.link").read_text().strip()
            note(f"  Admin link   {link}  (it signs you in, for the next hour)")
        if "grpc" in endpoints:
            note(f"  gRPC         {endpoints['grpc']}\n  Admin token  {folder / 'admin.token'}")
            where = f"UNOARENA_DATA_DIR={folder} " if folder != default_data_dir().resolve() else ""
            note(f"To let somebody enter a bot, run: {where}unoarena user add NAME")

    try:
        if role:
            serving.serve_role(role, settings, folder, announce)
        else:
            serving.serve_all(settings, folder, announce)
    except UnoArenaError as error:
        if settings.log_format != "json":
            raise
        log.error("%s", error)
        sys.exit(1)


COMMANDS = [serve]
