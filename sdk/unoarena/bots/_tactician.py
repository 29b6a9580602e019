"""Fast rules of thumb, with card counting and inference from what the others did."""

from functools import cached_property
from operator import attrgetter

from unoarena import Bot, Card, Color, Event, View
from unoarena.bots._deck import deck_of
from unoarena.bots._memory import Memory
from unoarena.bots._moves import Move, Turn

_LOST_CHALLENGE = 2


class Tactician(Bot):
    """Scores each move by what it leaves in hand and how likely the next player is stuck."""

    challenges = True
    """Whether it challenges when the odds favour it. A subclass may switch that off."""

    _memory: Memory | None = None

    @cached_property
    def _news(self) -> list[Event]:
        return []

    def observe(self, event: Event) -> None:
        # Events make sense only with the variant, which comes with the first view.
        self._news.append(event)

    def play(self, view: View) -> Card | None:
        if view.penalty or len(view.hand) == 1 or not view.variant.known:
            return view.playable[0]
        return self._choose(view, Turn(view, self._recall(view)).moves()).card

    def choose_color(self, view: View) -> Color:
        if not view.variant.known:
            return super().choose_color(view)
        moves = Turn(view, self._recall(view)).with_colors(view.top, list(view.hand))
        moves.sort(key=attrgetter("score"), reverse=True)
        return self._choose(view, moves).color or super().choose_color(view)

    def challenge(self, view: View) -> bool:
        if not self.challenges or view.playable or not view.variant.known:
            return False
        # Winning spares us the cards and the turn, and hands the cards to one of the opponents.
        gain = view.penalty + 1 + view.penalty / len(view.opponents)
        chance = self._recall(view).chance_of_bluff(view)
        return chance * gain > (1 - chance) * _LOST_CHALLENGE

    def _choose(self, view: View, moves: list[Move]) -> Move:
        """One of `moves`, which come best first."""
        return moves[0]

    def _recall(self, view: View) -> Memory:
        if self._memory is None:
            self._memory = Memory(deck_of(view.variant), len(view.hand_sizes))
        self._memory.follow(self._news)
        self._news.clear()
        return self._memory
