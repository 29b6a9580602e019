"""The champion at the table."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from unoarena._bot import Bot
from unoarena.bots._champion.features import FEATURES, Decision, describe, survey
from unoarena.bots._champion.memory import Memory, follow
from unoarena.bots._champion.traits import traits_of
from unoarena.errors import BotLoadError
from unoarena.rules import Action, Scoring, View, _actions, _codes


class Champion(Bot):
    """Takes the action that its network scores highest. It needs NumPy."""

    _network: ClassVar[Callable[[list[list[float]]], list[float]] | None] = None
    _memory: Memory | None = None
    _game: object = None
    _heard = 0

    @classmethod
    def setup(cls) -> None:
        try:
            from unoarena.bots._champion import network
        except ModuleNotFoundError:
            raise BotLoadError("The house bot champion needs NumPy: pip install numpy") from None
        cls._network = partial(network.scores, network.load())

    def decide(self, view: View) -> Action:
        legal = view.legal_actions
        if not view.variant.known or legal[-1].id in (_actions.STAY_SILENT, _actions.LET_GO):
            return super().decide(view)
        scores = self._score(self._rows(view))
        return legal[scores.index(max(scores))]

    def __getstate__(self) -> dict[str, object]:
        """A copy works out its memory again, from its own game."""
        return vars(self) | {"_game": None}

    @classmethod
    def _score(cls, rows: list[list[float]]) -> list[float]:
        if cls._network is None:
            Champion.setup()
        assert cls._network is not None
        return cls._network(rows)

    def _rows(self, view: View) -> list[list[float]]:
        traits, memory, legal = traits_of(view.variant), self._recall(view), view.legal_actions
        scoring = list(Scoring).index(view.scoring) if view.scoring in list(Scoring) else 0
        decision = Decision(scoring, view.penalty, legal[-1].id, view.draw_pile_size)
        survey(traits, memory, decision)
        rows = [[0.0] * FEATURES for _ in legal]
        for action, row in zip(legal, rows, strict=True):
            describe(traits, memory, decision, action.id, row)
        return rows

    def _recall(self, view: View) -> Memory:
        seen, traits = view._perspective, traits_of(view.variant)
        if self._memory is None or self._game is not seen or self._heard > view._heard:
            self._memory, self._game, self._heard = Memory(view.seat, seen.seats), seen, 0
        for code in seen.codes(view._heard)[self._heard : view._heard]:
            kind, seat, value = _codes.kind_of(code), _codes.seat_of(code), _codes.value_of(code)
            follow(traits, self._memory, kind, seat, value)
        self._heard = view._heard
        return self._memory
