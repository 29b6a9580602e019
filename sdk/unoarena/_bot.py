"""The class that authors subclass."""

import os
from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Self

from unoarena.rules import Action, Card, Color, Event, IllegalActionError, View, _actions
from unoarena.rules._cards import COLORS


class Bot:
    """A player. One instance plays one seat of one game.

    Override `play`, and any of the other methods whose default is not what you want.
    """

    _seed: int | None = None

    @classmethod
    def setup(cls) -> None:
        """Runs once in a process, off the clock: load models and tables here."""

    @cached_property
    def rng(self) -> Random:
        """This instance's own seeded generator. It is unrelated to the deal."""
        # Left to seed itself, a generator reads 2,500 bytes from the system for each game.
        return Random(int.from_bytes(os.urandom(16)) if self._seed is None else self._seed)

    def play(self, view: View) -> Card | None:
        """One of `view.playable`, or None for the passive action: draw, pass or accept."""
        return view.playable[0] if view.playable else None

    def choose_color(self, view: View) -> Color:
        """The colour to name. The default is the one most held."""
        held = [card.color for card in view.hand]
        return max(COLORS, key=held.count)

    def challenge(self, view: View) -> bool:
        """Whether to challenge a Wild Draw Four. The default is never."""
        return False

    def choose_target(self, view: View) -> int:
        """The seat to aim at. The default is the opponent with the fewest cards."""
        return min(view.opponents, key=view.hand_sizes.__getitem__)

    def observe(self, event: Event) -> None:
        """Called with each event of the game, once and in order, as this seat sees it."""

    def decide(self, view: View) -> Action:
        """One of `view.legal_actions`. The default calls and catches UNO, and asks the above."""
        choices = view._choices
        legal, passive = choices.actions, choices.passive
        if (
            passive == _actions.ACCEPT
            and _actions.CHALLENGE in choices.ids
            and self.challenge(view)
        ):
            return legal[-2]
        if choices.playable:
            card = self.play(view)
            if card is None:
                return legal[-1]
            if card in choices.playable:
                return legal[choices.playable.index(card)]
            if not isinstance(card, Card | str):
                raise IllegalActionError(
                    f"play() returned {repr(card)[:80]}, which is not a card. "
                    "Return one of view.playable, or None."
                )
            return legal_action(view, f"play {card}", "play")
        if passive in (_actions.STAY_SILENT, _actions.LET_GO):
            return legal[0]
        if legal[-1].color is not None:
            return _color_action(view, self.choose_color(view))
        if legal[-1].target is not None:
            return legal_action(view, f"target {self.choose_target(view)}", "choose_target")
        return legal[-1]

    @classmethod
    def decide_batch(cls, bots: Sequence[Self], views: Sequence[View]) -> Sequence[Action]:
        """An action for each view, where `bots[i]` plays the game of `views[i]`.

        Override this to judge many positions in one call, as a neural network wants to.
        """
        return [bot.decide(view) for bot, view in zip(bots, views, strict=True)]


def legal_action(view: View, answer: object, method: str = "decide") -> Action:
    """The legal action that a bot's answer, an action or its text, stands for."""
    text = str(answer)
    for action in view.legal_actions:
        if action.name == text:
            return action
    legal = ", ".join(action.name for action in view.legal_actions)
    raise IllegalActionError(f"{method}() chose {text[:80]!r}, but the legal actions are: {legal}.")


def _color_action(view: View, color: Color) -> Action:
    # A newer variant may offer other colours than the four that the bot was written for.
    if not view.variant.known and color in COLORS:
        legal = view.legal_actions
        if color not in [action.color for action in legal]:
            return legal[-1]
    return legal_action(view, f"color {color}", "choose_color")


def observes(bot: type[Bot]) -> bool:
    """Whether events need to be decoded for this bot at all."""
    return bot.observe is not Bot.observe


def decides_in_batches(bot: type[Bot]) -> bool:
    return any("decide_batch" in vars(base) for base in bot.__mro__ if base is not Bot)
