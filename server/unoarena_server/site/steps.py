"""A game as the browser steps through it, in a replay or from a person's seat."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from unoarena._core.game_log import GameLog
from unoarena._core.narration import Scene, event_groups, events_seen_by, follow, narrate_group
from unoarena.rules import Event, EventKind, Variant

# Cards that go round the table are one step, and so are cards that one seat gets in a row.
_ALL_AT_ONCE = {EventKind.CUT, EventKind.DEAL}
_SEAT_BY_SEAT = {EventKind.DRAW, EventKind.TAKE, EventKind.SHOW, EventKind.DISCARD}
# A seat sees its new hand only in the events that follow the swap.
_HANDS_MOVE = {EventKind.SWAP_HANDS, EventKind.PASS_HANDS, EventKind.RECEIVE}


def names(bots: Sequence[str]) -> list[str]:
    """By seat. A version, and then a number, is shown only where it tells two seats apart."""
    short = [bot.partition("@")[0] for bot in bots]
    shown = short if len(set(short)) == len(set(bots)) else list(bots)
    return [
        f"{name} ({shown[: seat + 1].count(name)})" if shown.count(name) > 1 else name
        for seat, name in enumerate(shown)
    ]


def steps(log: GameLog, seat: int | None = None) -> Iterator[dict[str, Any]]:
    """A finished game, with all hands open or as one seat saw it."""
    seen = log.events if seat is None else events_seen_by(log, seat)
    return steps_after(0, seen, log.variant, names(log.bots))


def steps_after(
    known: int, seen: Sequence[Event], variant: Variant, who: Sequence[str], you: int | None = None
) -> Iterator[dict[str, Any]]:
    """Each step's sentence and table, but for those of the first `known` events.

    `move` counts the whole game's events, so it names the same moment for every seat. After the
    first step, `hands` holds only those that changed, as card ids with None for a hidden card.
    """
    numbered, before = zip(enumerate(seen, 1), follow(seen, variant, len(who)), strict=True), None
    news = (pair for pair in numbered if pair[0][0] > known)
    for _, group in groupby(news, lambda pair: _step_of(*pair[0])):
        happened = list(group)
        events = [event for (_, event), _ in happened]
        (move, _), scene = happened[-1]
        yield {
            "move": move,
            "kind": events[0].kind.value,
            "seat": None if events[0].kind in _ALL_AT_ONCE else events[0].seat,
            "text": " ".join(
                narrate_group(group, who, variant, you) for group in event_groups(events)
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
    if event.kind in _HANDS_MOVE:
        return EventKind.RECEIVE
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
