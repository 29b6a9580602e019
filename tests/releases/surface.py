"""The public names of the Python API, the command, the site and the metrics, a line for each."""

import dataclasses
import enum
import importlib
import inspect
import re
import urllib.request

import click

from unoarena._cli.main import _commands
from unoarena_server.site.routes import ROUTES

MODULES = ["", ".rules", ".bots", ".errors", ".records", ".exports", ".logs", ".testing"]
MODULES += [".rl", ".sim", ".analysis"]
PRIVATE_PAGES = ("me", "console", "play")


def python_names():
    for module in (importlib.import_module(f"unoarena{name}") for name in MODULES):
        own = [
            n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        for name in getattr(module, "__all__", own):
            if not name.startswith("_"):
                yield from _described(f"{module.__name__}.{name}", getattr(module, name))


def _described(path, value):
    yield path
    if inspect.isfunction(value) or inspect.ismethod(value):
        for place, each in enumerate(inspect.signature(value).parameters.values()):
            if each.name != "self" and not each.name.startswith("_"):
                yield f"{path}({each.name}=)"
                if each.kind is not each.KEYWORD_ONLY:
                    yield f"{path}({each.name} at {place})"
    elif isinstance(value, enum.EnumType):
        yield from (f"{path}.{member.name}" for member in value)
    elif inspect.isclass(value):
        fields = (
            [f.name for f in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
        )
        ours = [base for base in value.__mro__ if base.__module__.startswith("unoarena")]
        # These are made only by the engine, so their constructors are not public.
        made_by_users = not fields and value.__name__ not in ("View", "Variant")
        for name in {*fields, *(name for base in ours for name in vars(base))}:
            if not name.startswith("_") or (name == "__init__" and made_by_users):
                yield from _described(f"{path}.{name}", getattr(value, name, None))


def command_names(commands=None, path="unoarena"):
    for command in _commands() if commands is None else commands:
        here = f"{path} {command.name}"
        yield here
        options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
        yield from (f"{here} {flag}" for option in options for flag in option.opts)
        yield from command_names(getattr(command, "commands", {}).values(), here)


def route_names():
    for route in ROUTES:
        if route.path.split("/")[1] not in PRIVATE_PAGES:
            yield f"{route.method} {re.sub('{.*?}', '*', route.path)}"


def metric_names(arena):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for url in arena.endpoints["metrics"]:
        with direct.open(url) as response:
            yield from re.findall(r"^# TYPE (unoarena_\S+ \S+)", response.read().decode(), re.M)


def surface(arena):
    return sorted({*python_names(), *command_names(), *route_names(), *metric_names(arena)})
