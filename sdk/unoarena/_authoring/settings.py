"""Settings: values for a bot's class attributes, written as in `sly.py(bonus=2)`."""

import ast
import copyreg
import dis
import inspect
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import pairwise
from types import CodeType
from typing import Final, cast
from weakref import WeakValueDictionary

from unoarena._bot import Bot
from unoarena._core.programs.program import program_of
from unoarena._core.text import some
from unoarena.errors import BotLoadError
from unoarena.rules._spelling import nearest

Settings = Mapping[str, str]
"""By attribute, a literal as Python source."""

MAX_CHARACTERS: Final = 2000

_OPENING = re.compile(r"\(\s*\w+\s*=")
_MOST_LISTED = 30
_RECIPE = "_unoarena_settings"
_subclasses = WeakValueDictionary[tuple[type[Bot], str], type[Bot]]()


def split(spec: str) -> tuple[str, Settings]:
    """Which bot, and its settings. A file or folder may have brackets in its own name."""
    meant = spec.rstrip().endswith(")") or _OPENING.search(spec)
    if not meant or _exists(re.sub(r":\w+$", "", spec)):
        return spec, {}
    if len(spec) > MAX_CHARACTERS:
        raise BotLoadError(
            f"A bot with its settings may be {MAX_CHARACTERS:,} characters long. "
            "Put long values in the bot's file."
        )
    for bracket in re.finditer(r"\(", spec):
        if call := _call(spec[bracket.start() :]):
            return spec[: bracket.start()].rstrip(), _literals(call)
    raise BotLoadError(
        f"There is no file or folder {spec}, and it does not end in settings. Give each with its "
        'name, and put quotes round the whole: "sly.py(bonus=2, danger=3)"'
    )


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))


def _call(brackets: str) -> ast.Call | None:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        match ast.parse(f"bot{brackets}", mode="eval").body:
            case ast.Call(func=ast.Name(), args=[]) as call if all(x.arg for x in call.keywords):
                return call
    return None


def _literals(call: ast.Call) -> Settings:
    found: dict[str, str] = {}
    for keyword in call.keywords:
        name = str(keyword.arg)
        if name in found:
            raise BotLoadError(f"{name} is set twice. Keep one.")
        try:
            ast.literal_eval(keyword.value)
            found[name] = ast.unparse(keyword.value)
        except (ValueError, TypeError, OverflowError, RecursionError):
            raise BotLoadError(
                f"The value of {name} is not a Python literal. "
                "Write one such as 2, 0.5, True, None, 'red' or [1, 2]."
            ) from None
    return dict(sorted(found.items()))


def join(bot: str, settings: Settings) -> str:
    """The reverse of `split`."""
    listed = ", ".join(f"{name}={settings[name]}" for name in sorted(settings))
    return f"{bot}({listed})" if listed else bot


def default_of(bot: type[Bot], name: str) -> object:
    """The present value of an attribute. Raises unless a setting can change it."""
    if program_of(bot):
        raise BotLoadError(
            f"{bot.__name__} is a program, and only a bot in Python has attributes to set. "
            "Give a program its values in `run`, in its bot.toml."
        )
    known = _settable(bot)
    if name in known:
        return known[name]
    message = f"{bot.__name__} has no attribute {name[:80]!r} to set."
    if meant := nearest(name, list(known)):
        message += f" Did you mean {meant!r}?"
    if known:
        raise BotLoadError(f"{message} It has: {some(list(known), _MOST_LISTED)}.")
    raise BotLoadError(
        f"{message} It has none. A setting changes a class attribute, such as `bonus = 3` in the "
        "class's body, whose name does not start with _."
    )


def _settable(bot: type[Bot]) -> dict[str, object]:
    found = {name: value for base in reversed(bot.__mro__) for name, value in vars(base).items()}
    return {
        name: value
        for name, value in found.items()
        if not name.startswith("_") and not callable(value) and not hasattr(value, "__get__")
    }


def apply(bot: type[Bot], settings: Settings, *, shared: bool) -> type[Bot]:
    """The bot with these settings. A class that is `shared` with others is left as it is."""
    for name, literal in settings.items():
        default = default_of(bot, name)
        if isinstance(default, int | float) and isinstance(ast.literal_eval(literal), str):
            raise BotLoadError(
                f"{bot.__name__}.{name} is {default!r}, and {literal} is text. "
                "Leave out its quotes."
            )
        _refuse_if_overwritten(bot, name)
        _refuse_if_bypassed(bot, name, bot.__mro__ if shared else bot.__mro__[1:])
    if shared and settings:
        return _subclass(bot, settings)
    for name, literal in settings.items():
        setattr(bot, name, ast.literal_eval(literal))
    return bot


def without_settings(bot: type[Bot]) -> type[Bot]:
    """The shared class that this one stands for, or else itself."""
    return cast("type[Bot]", vars(bot).get(_RECIPE, (bot,))[0])


def _subclass(bot: type[Bot], settings: Settings) -> type[Bot]:
    key = bot, join("", settings)
    if (made := _subclasses.get(key)) is None:
        body = {name: ast.literal_eval(literal) for name, literal in settings.items()}
        body |= {"__module__": bot.__module__, _RECIPE: (bot, settings)}
        metaclass: type = type(bot)
        made = _subclasses[key] = _picklable(metaclass)(bot.__name__, (bot,), body)
    return made


@cache
def _picklable(metaclass: type) -> type:
    """Pickle finds a class by its name, which would give the one without the settings."""
    made = type("WithSettings", (metaclass,), {})
    copyreg.pickle(made, lambda bot: (_subclass, vars(bot)[_RECIPE]))
    return made


def _refuse_if_overwritten(bot: type[Bot], name: str) -> None:
    for method in ("__init__", "setup"):
        for code in _code_of(vars(base).get(method) for base in bot.__mro__):
            uses = {how for how, owner in _uses(code, name) if owner in code.co_varnames[:1]}
            if uses == {"STORE_ATTR"}:
                raise BotLoadError(
                    f"{bot.__name__}.{method} gives {name} a value of its own, so a setting would "
                    "be lost. Give it its value only in the body of a plain class."
                )


def _refuse_if_bypassed(bot: type[Bot], name: str, unchanged: Iterable[type]) -> None:
    """Code that names a class which keeps the old value would not see the new one."""
    classes = {base.__name__ for base in unchanged if hasattr(base, name)}
    for base in bot.__mro__:
        if base.__name__ not in classes:
            continue
        modules = (sys.modules.get(each.__module__) for each in {bot, base})
        spaces = [*bot.__mro__, *filter(None, modules)]
        for code in _code_of(value for space in spaces for value in vars(space).values()):
            if ("LOAD_ATTR", base.__name__) in _uses(code, name):
                raise BotLoadError(
                    f"{code.co_qualname} reads {base.__name__}.{name}, which a setting does not "
                    f"change. Have it read self.{name}."
                )


def _code_of(values: Iterable[object]) -> Iterator[CodeType]:
    """Of the functions among them, and of those within these."""
    for value in values:
        if isinstance(value, classmethod | staticmethod):
            value = value.__func__
        if inspect.isfunction(value):
            value = value.__code__
        if isinstance(value, CodeType):
            yield value
            yield from _code_of(value.co_consts)


def _uses(code: CodeType, name: str) -> Iterator[tuple[str, object]]:
    """How an attribute is used, and the variable whose attribute it is."""
    if name in code.co_names:
        for before, step in pairwise(dis.get_instructions(code)):
            if step.argval == name and step.opname in ("LOAD_ATTR", "STORE_ATTR"):
                # From Python 3.13, one instruction may load two variables.
                both = isinstance(before.argval, tuple) and "FAST" in before.opname
                yield step.opname, before.argval[-1] if both else before.argval
