"""Mistakes that show in a Bot class before it has played."""

import difflib
import inspect
from collections.abc import Iterator
from types import CodeType

from unoarena._bot import Bot
from unoarena.errors import BotLoadError

_CLASS_METHODS = {"setup": "cls", "decide_batch": "cls, bots, views"}
_DECIDING = ("play", "choose_color", "challenge", "choose_target", "decide", "decide_batch")
_METHODS = (*_DECIDING, "observe", "setup")
_ALIKE = 0.8


def refuse_unplayable(bot: type[Bot]) -> None:
    """Raise if the arena could not call this class at all."""
    name = bot.__name__
    for method, arguments in _CLASS_METHODS.items():
        function = inspect.getattr_static(bot, method)
        if inspect.isfunction(function) and not _takes(function, arguments.count(",")):
            raise BotLoadError(
                f"{name}.{method} must be a class method. "
                f"Write @classmethod above: def {method}({arguments})"
            )
    for method in _METHODS:
        if inspect.iscoroutinefunction(getattr(bot, method)):
            raise BotLoadError(f"{name}.{method} is never awaited. Write def, not async def.")
    if inspect.isfunction(bot.__init__) and not _takes(bot.__init__, 1):
        raise BotLoadError(
            f"{name}.__init__ is called with no argument but self. Give the others defaults."
        )


def doubts(bot: type[Bot]) -> list[str]:
    """Warnings about code that will silently never run."""
    own = {
        name: getattr(value, "__func__", value)
        for base in bot.__mro__
        if base is not object and not base.__module__.startswith("unoarena.")
        for name, value in vars(base).items()
    }
    code = {name: value.__code__ for name, value in own.items() if inspect.isfunction(value)}
    used = {name for body in code.values() for name in _names(body)}
    missing = [method for method in _METHODS if method not in own]
    found = [
        f"{bot.__name__}.{name} is never called. Did you mean {meant}?"
        for name in code
        if name not in _METHODS and name not in used and not name.startswith("_")
        for meant in difflib.get_close_matches(name.lower(), missing, 1, _ALIKE)
    ]
    unused = [name for name in code if name not in {*used, *_METHODS} and name[0] != "_"]
    decides = any(vars(base).keys() & _DECIDING for base in bot.__mro__ if base is not Bot)
    if unused and not found and not decides:
        found.append(
            f"{bot.__name__}.{unused[0]} is never called, so the bot plays the first card that "
            "fits. The method that picks a card is: def play(self, view)"
        )
    return found


def _takes(function: object, arguments: int) -> bool:
    assert callable(function)
    try:
        inspect.signature(function, follow_wrapped=False).bind(*range(arguments))
    except TypeError:
        return False
    return True


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
