"""A game in colour at the terminal: told as it goes, or played by a person."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import ClassVar

import click

from unoarena._bot import Bot
from unoarena._core.narration import event_groups, narrate_group
from unoarena._core.text import printable
from unoarena.rules import Action, Card, Event, EventKind, Variant, View

# A card's name, or a colour that stands alone.
_COLORED = re.compile(r"(?<![\w/-])(red|yellow|green|blue|wild)(-[a-z0-9-]+)?(?![\w/@#])")
_INKS = {"blue": "bright_blue", "wild": "magenta"}
_MILESTONES = (EventKind.ROUND_START, EventKind.ROUND_END, EventKind.GAME_END)


def painted(text: str) -> str:
    """Text made safe, with cards in their colours. `click.echo` strips them off a terminal."""
    return _COLORED.sub(
        lambda found: click.style(found[0], fg=_INKS.get(found[1], found[1]), bold=True),
        printable(text),
    )


def sentence(group: Sequence[Event], names: Sequence[str], variant: Variant) -> str:
    text = narrate_group(group, names, variant)
    return (
        click.style(printable(text), bold=True) if group[0].kind in _MILESTONES else painted(text)
    )


def hand_text(cards: Iterable[Card]) -> str:
    return " ".join(card.name for card in sorted(cards, key=lambda card: card.id))


class Human(Bot):
    """Asks the person at the terminal."""

    _names: ClassVar[Sequence[str]] = ()
    _variant: ClassVar[Variant]

    @classmethod
    def sit_down(cls, names: Sequence[str], variant: Variant) -> None:
        cls._names, cls._variant = names, variant

    def __init__(self) -> None:
        self._untold: list[Event] = []

    def observe(self, event: Event) -> None:
        self._untold.append(event)
        if event.kind is EventKind.GAME_END:
            self._tell()

    def decide(self, view: View) -> Action:
        self._tell()
        color = f", colour {view.color}" if view.top.is_wild and view.color else ""
        others = [f"{self._names[s]} (seat {s}) holds {view.hand_sizes[s]}" for s in view.opponents]
        _say(painted(f"\nOn top: {view.top}{color}. {', '.join(others)}."))
        if any(view.scores):
            scores = (f"{name} {n}" for name, n in zip(self._names, view.scores, strict=True))
            _say(printable(f"Scores: {', '.join(scores)}."))
        _say(painted(f"Your hand: {hand_text(view.hand)}"))
        by_word: dict[str, Action] = {}
        for number, action in enumerate(view.legal_actions, 1):
            _say(painted(f"  {number}) {action}{self._gloss(action, view)}"))
            by_word |= {str(number): action, action.name: action}
            if action.target is None:
                by_word[action.name.split()[-1]] = action
        while (word := _ask()) not in by_word:
            _say(f"Type a number from 1 to {len(view.legal_actions)}, an action, or quit.")
        _say("")
        return by_word[word]

    def _gloss(self, action: Action, view: View) -> str:
        if action.target is not None:
            return f" ({self._names[action.target]})"
        return f" (take {view.penalty} cards)" if action.name == "accept" else ""

    def _tell(self) -> None:
        for group in event_groups(self._untold):
            _say(sentence(group, self._names, self._variant))
        self._untold.clear()


def _say(text: str) -> None:
    click.echo(text, err=True, color=color_wanted())


def color_wanted() -> bool | None:
    """For `click.echo`, where None means at a terminal only."""
    return False if os.environ.get("NO_COLOR") else True if os.environ.get("FORCE_COLOR") else None


def _ask() -> str:
    click.echo("> ", err=True, nl=False)
    line = sys.stdin.readline()
    word = " ".join(line.lower().split())
    if not line or word in ("q", "quit", "exit"):
        raise KeyboardInterrupt
    return word
