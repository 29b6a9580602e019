"""A game as the replay viewer steps through it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from unoarena._core.game_log import GameLog
from unoarena._core.narration import Scene, event_groups, events_seen_by, follow, narrate_group
from unoarena.rules import Event, EventKind

# Cards that go round the table are one step, and so are cards that one seat gets in a row.
_ALL_AT_ONCE = {EventKind.CUT, EventKind.DEAL, EventKind.RECEIVE}
_SEAT_BY_SEAT = {EventKind.DRAW, EventKind.TAKE, EventKind.SHOW, EventKind.DISCARD}


def names(log: GameLog) -> list[str]:
    """By seat. The version is shown only where it tells two seats apart."""
    short = [bot.partition("@")[0] for bot in log.bots]
    return short if len(set(short)) == len(short) else list(log.bots)


def steps(log: GameLog, seat: int | None = None) -> Iterator[dict[str, Any]]:
    """Each step's sentence and table, with all hands open or as one seat saw it.

    `move` counts the whole log's events, so it names the same moment for every seat. `hands`
    holds only those that changed, as card ids with None for a hidden card.
    """
    seen = log.events if seat is None else events_seen_by(log, seat)
    numbered, scenes = enumerate(seen, 1), follow(seen, log.variant, len(log.bots))
    who, before = names(log), None
    for _, group in groupby(zip(numbered, scenes, strict=True), lambda pair: _step_of(*pair[0])):
        happened = list(group)
        events = [event for (_, event), _ in happened]
        (move, last), scene = happened[-1]
        yield {
            "move": move,
            "kind": last.kind.value,
            "seat": None if last.kind in _ALL_AT_ONCE else last.seat,
            "text": " ".join(
                narrate_group(group, who, log.variant) for group in event_groups(events)
            ),
            "round": scene.round,
            "hands": _changed_hands(scene, before),
            "top": scene.top.id if scene.top else None,
            "color": scene.color,
            "direction": scene.direction,
            "pile": scene.draw_pile_size,
            "scores": scene.scores,
            "left": sorted(scene.left),
        }
        before = scene


def _step_of(move: int, event: Event) -> object:
    if event.kind in _ALL_AT_ONCE:
        return event.kind
    return (event.kind, event.seat) if event.kind in _SEAT_BY_SEAT else move


def _changed_hands(scene: Scene, before: Scene | None) -> dict[int, Sequence[int | None]]:
    return {
        seat: [
            *sorted(card.id for card in hand if card),
            *(None for card in hand if card is None),
        ]
        for seat, hand in enumerate(scene.hands)
        if before is None or hand != before.hands[seat]
    }
