"""The costliest positions of a bot, each with a test that sets it up again."""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Final, NamedTuple

from unoarena._core.game_log import GameLog
from unoarena.analysis._judge import Doubt, Judge
from unoarena.analysis._report import Example
from unoarena.rules import View, _codes
from unoarena.rules._cards import COLORS, NO_COLOR
from unoarena.rules._guess import guess_from
from unoarena.rules._history import latest_colors

_KEPT_OF_A_KIND: Final = 12
_SAMPLES: Final = 800


class _Candidate(NamedTuple):
    doubt: Doubt
    kind: str
    log: GameLog
    judge: Judge

    def gains(self, seed: int) -> tuple[dict[str, float], float]:
        """What each legal action would have gained, and the greatest standard error of those."""
        actions = [self.doubt.played, *self.doubt.view.legal_actions]
        _, gains, errors = self.judge.compare(self.doubt.view, actions, _SAMPLES, seed)
        return dict(zip(map(str, actions), gains.tolist(), strict=True)), float(errors.max())


class Examples:
    """They are shortlisted, ranked and priced on three separate samples."""

    def __init__(self) -> None:
        self._by_kind: dict[str, list[_Candidate]] = defaultdict(list)

    def consider(self, doubt: Doubt, kind: str, log: GameLog, judge: Judge) -> None:
        kept = self._by_kind[kind]
        if len(kept) < _KEPT_OF_A_KIND or doubt.cost > kept[-1].doubt.cost:
            before = map(_codes.kind_of, log._codes[: doubt.view._heard])
            if not log._deck and _codes.LEAVE not in before:
                kept.append(_Candidate(doubt, kind, log, judge))
                kept.sort(key=lambda each: -each.doubt.cost)
                del kept[_KEPT_OF_A_KIND:]

    def best(self, kinds: Sequence[str], count: int) -> tuple[Example, ...]:
        """The costliest of each of the kinds in turn, and then the next."""
        ranked = [
            sorted(
                self._by_kind[kind], key=lambda each: -each.gains(1)[0][str(each.doubt.proposed)]
            )
            for kind in kinds[:count]
        ]
        found: list[Example] = []
        for candidate in filter(None, chain.from_iterable(zip_longest(*ranked))):
            if len(found) < count and (example := _example(candidate)):
                found.append(example)
        return tuple(found)


def _example(candidate: _Candidate) -> Example | None:
    doubt, log = candidate.doubt, candidate.log
    gains, error = candidate.gains(2)
    view, cost = doubt.view, gains[str(doubt.proposed)]
    if cost <= 3 * error:
        return None
    position, good = describe(view), [name for name, gain in gains.items() if gain >= cost / 2]
    test = _test(log, view, f"{position} It chose {doubt.played}.", good)
    about = position, str(doubt.played), str(doubt.proposed), cost, test
    return Example(log.id, view._heard, view.seat, candidate.kind, *about)


def describe(view: View) -> str:
    color = f" ({view.color})" if view.top.is_wild and view.color else ""
    hand = " ".join(card.name for card in sorted(view.hand, key=lambda card: card.id))
    sentences = [f"Top: {view.top}{color}.", f"Hand: {hand}."]
    known, drew_on = guess_from(view).layout.hands, latest_colors(view).drew_on
    for seat in view.opponents:
        facts = [f"Seat {seat} holds {view.hand_sizes[seat]}"]
        if known[seat]:
            facts.append(
                "known to include " + " ".join(str(view.variant.cards[c]) for c in known[seat])
            )
        if drew_on[seat] != NO_COLOR:
            facts.append(f"and last drew on {COLORS[drew_on[seat]]}")
        sentences.append(f"{', '.join(facts)}.")
    return " ".join(sentences)


def _test(log: GameLog, view: View, comment: str, good: Sequence[str]) -> str:
    actions = [
        str(action) for game, action in log.replay() if len(game._table.events) < view._heard
    ]
    settings: dict[str, object] = {"seed": log.seed, "variant": log.variant.definition}
    settings["seats"] = len(log.bots)
    if _codes.kind_of(log._codes[0]) != _codes.CUT:
        settings["dealer"] = _codes.seat_of(log._codes[0])
    if log.scoring != "round":
        settings |= {"scoring": log.scoring, "target": log.target}
    listed = _wrapped(", ".join(actions), 88) or [""]
    lines = [
        f"def test_game_{re.sub('[^0-9A-Za-z]', '_', log.id[:40])}_move_{view._heard}():",
        *(f"    # {line}" for line in _wrapped(comment, 92)),
        "    game = testing.replayed_game(",
        *(f"        {json.dumps(line + ' ')}" for line in listed[:-1]),
        f"        {json.dumps(listed[-1])},",
        *(f"        {name}={json.dumps(value)}," for name, value in settings.items()),
        "    )",
        f"    assert testing.decide(BOT, game).name in {json.dumps(list(good))}",
    ]
    return "\n".join(lines) + "\n"


def _wrapped(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_on_hyphens=False, break_long_words=False)
