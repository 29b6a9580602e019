"""A bot plays on when an arena uses words that its SDK has never heard."""

import struct

import pytest

from tests.support.referee import Hall
from unoarena import Bot, EventKind, Game
from unoarena._core import wire
from unoarena._core.stream.driver import BotDriver
from unoarena.bots import HOUSE_BOTS
from unoarena.errors import ConflictError
from unoarena.rules import _actions, _codes
from unoarena.v1 import play_pb2 as pb

BLUE, PURPLE = 3, 5
NEW_ACTIONS = {_actions.FIRST_COLOR + BLUE: 40, _actions.CHALLENGE: 41}
NEW_EVENT = 99


class FromTheFuture(BotDriver):
    """It hears of real games, in which blue, challenges and reverses go by new names and ids."""

    def handle(self, batch, answers):
        for catalogue in batch.catalogues:
            catalogue.definition = '{"format": 99}'
            catalogue.colors.extend(["", "purple"])
            catalogue.actions.update({40: "color purple", 41: "protest"})
            catalogue.event_kinds[NEW_EVENT] = "turn-about"
            for card in catalogue.cards:
                card.color = card.color.replace("blue", "purple")
        for start in batch.starts:
            start.scoring = "golf"
        for decision in batch.decisions:
            decision.color = PURPLE if decision.color == BLUE else decision.color
            decision.legal_actions = bytes(NEW_ACTIONS.get(a, a) for a in decision.legal_actions)
        for part in (*batch.decisions, *batch.ends):
            events = struct.iter_unpack("<BBH", part.events)
            part.events = b"".join(struct.pack("<BBH", *_renamed(*event)) for event in events)
        super().handle(batch, answers)


def _renamed(kind, seat, value):
    if (kind, value) == (_codes.COLOR, BLUE):
        return kind, seat, PURPLE
    return NEW_EVENT if kind == _codes.REVERSE else kind, seat, value


def strikes_of(bot):
    hall = Hall()
    hall.join(1, player=FromTheFuture(bot)), hall.join(2)
    return [strike.detail for strike in hall.finish(hall.start([1, 2], 30)).strikes]


@pytest.mark.parametrize("name", HOUSE_BOTS)
def test_a_house_bot_plays_on(name):
    assert strikes_of(HOUSE_BOTS[name]) == []


def test_the_new_words_reach_the_bot():
    heard = set()

    class Curious(Bot):
        def observe(self, event):
            heard.update([event.kind, ("named", event.color)])

        def decide(self, view):
            heard.update([view.variant.known, view.scoring, ("active", view.color)])
            heard.update(map(str, view.legal_actions))
            return super().decide(view)

    assert strikes_of(Curious) == []
    assert {("named", "purple"), ("active", "purple"), "color purple", "protest"} <= heard
    assert {False, "golf", EventKind.OTHER} <= heard


def test_a_search_is_told_why_it_cannot_simulate():
    class Searching(Bot):
        def decide(self, view):
            Game.from_view(view, self.rng)

    assert "Update the SDK" in strikes_of(Searching)[0]


@pytest.mark.parametrize(
    ("understands", "lacking"),
    [
        ({"colors": ["red", "yellow", "green"]}, "colours .*: blue"),
        ({"action_kinds": ["play", "draw"]}, "action kinds .*challenge"),
        ({"event_kinds": ["play"]}, "event kinds .*reverse"),
    ],
)
def test_a_hello_that_understands_too_little_is_refused(understands, lacking):
    with pytest.raises(ConflictError, match=lacking):
        wire.check_understanding(pb.Hello(understands=understands))
