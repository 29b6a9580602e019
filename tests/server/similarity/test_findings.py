"""Who is listed, and who is not. The bots here are the tests' own, so they need no sandbox."""

import re
from functools import cache
from itertools import count

import pytest

from unoarena import Bot
from unoarena._core import starters
from unoarena._core.similarity.fingerprints import read_code
from unoarena._core.similarity.positions import positions
from unoarena._play.answer import answers
from unoarena._play.read import given_code
from unoarena.bots import Greedy, Tactician
from unoarena.rules import get_variant
from unoarena_server.similarity import findings
from unoarena_server.similarity.code import Source
from unoarena_server.similarity.findings import Entry, Findings
from unoarena_server.similarity.plain_rules import plain_answers

HELPERS = """
def scarcity(view):
    left = Counter(card.color for card in view.unseen)
    total = sum(left.values()) or 1
    return {color: 1 - number / total for color, number in left.items()}

def followers(card, view):
    rest = [other for other in view.hand if other is not card]
    return sum(other.color == card.color or other.symbol == card.symbol for other in rest)
"""
DISGUISED = "\n\n".join(reversed(re.sub(r"left|rest|card", r"\g<0>s", HELPERS).split("\n\n")))
STARTER = starters.files("python", "Mine")["bot.py"]

SETTING = (get_variant("wilderness"),), 2, "round", 500

_subjects = count(1)


class Odd(Bot):
    def play(self, view):
        return view.playable[(len(view.hand) + view.top.points) % len(view.playable)]


class Plain(Bot):
    def play(self, view):
        return max(view.playable, key=lambda card: (not card.is_wild, card.points))


class Dice(Bot):
    def play(self, view):
        return self.rng.choice(view.playable)


def entry(name, source="", bot=None, file="bot.py"):
    played = bytes(answers(bot, positions(*SETTING), next(_subjects))) if bot else b""
    return Entry(name, source or name, Source(read_code({file: source.encode()})), played)


@cache
def arena():
    house = {bot.__name__.lower(): entry("", bot=bot).answers for bot in (Greedy, Tactician)}
    given = Entry("starters", "", Source(read_code(given_code())), b"")
    return given, house


def find(*entries, handouts=()):
    given, house = arena()
    return Findings(entries, [given, *handouts], house, plain_answers(*SETTING))


def test_a_renamed_and_reordered_copy_is_listed_with_its_lines():
    found = find(entry("ada/a", STARTER + HELPERS), entry("bo/b", DISGUISED, file="lib/x.py"))
    (pair,) = found.pairs()
    assert (pair.alike_in_code, pair.alike_in_play, pair.code_share) == (True, False, 1)
    assert (pair.first_lines, pair.second_lines) == (("bot.py:21-28",), ("lib/x.py:1-10",))


def test_starters_accuse_nobody_even_when_lightly_filled_in():
    filled = STARTER.replace("return 0", "return -1 if len(view.hand) > 2 else card.points")
    sources = [STARTER, STARTER, filled, filled.replace("Mine", "Ours")]
    found = find(*(entry(f"author{at}/bot", source) for at, source in enumerate(sources)))
    assert (found.identical(), found.pairs()) == ([], [])
    assert found.all_given() == ["author0/bot", "author1/bot"]


def test_a_handout_is_discounted_in_code_and_in_play():
    both = entry("ada/a", HELPERS, Odd), entry("bo/b", DISGUISED, Odd)
    (pair,) = find(*both).pairs()
    assert (pair.alike_in_code, pair.alike_in_play) == (True, True)
    assert find(*both, handouts=[entry("handout", HELPERS, Odd)]).pairs() == []


def test_identical_uploads_are_one_group_and_one_owners_bots_are_no_pair():
    own = [entry(f"team/{at}", x, Odd) for at, x in enumerate((HELPERS, HELPERS, DISGUISED))]
    assert (find(*own).identical(), find(*own).pairs()) == ([], [])
    found = find(*own[:2], entry("bo/b", HELPERS, Odd))
    assert [each.versions for each in found.identical()] == [("team/0", "team/1", "bo/b")]
    assert found.pairs() == []


def test_code_that_much_of_the_class_has_is_discounted_but_a_ring_of_copies_is_not():
    def field(own):
        return [entry(f"author{at}/bot", f"{HELPERS}\n{own(at)}") for at in range(12)]

    assert find(*field(lambda at: "x = " + "-" * at + "+ y")).pairs() == []
    assert len(find(*field(lambda at: f"# {at}")).pairs()) == 66


def test_a_long_list_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(findings, "MOST_PAIRS", 2)
    found = find(*(entry(f"author{at}/bot", f"{HELPERS}# {at}") for at in range(3)))
    assert (len(found.pairs()), found.cut_short) == (2, True)


def test_bots_that_make_the_same_unusual_choices_are_listed_whatever_their_code():
    pairs = find(*(entry(f"author{at}/bot", bot=Odd) for at in range(3))).pairs()
    assert [(x.alike_in_play, x.same, x.others_alike) for x in pairs] == [(True, 300, 1)] * 3


@pytest.mark.parametrize("bot", [Bot, Plain, Dice])
def test_one_obvious_idea_is_no_evidence(bot):
    found = find(entry("ada/a", bot=bot), entry("bo/b", bot=bot))
    assert (found.pairs(), found.like_house_bots()) == ([], [])


@pytest.mark.parametrize("house", [Greedy, Tactician])
def test_a_house_bots_subclasses_are_listed_for_that_and_not_as_a_pair(house):
    mine = type("Mine", (house,), {})
    found = find(entry("ada/a", bot=mine), entry("bo/b", bot=mine), entry("cy/c", bot=Odd))
    listed = [(each.version, each.house_bot, each.same) for each in found.like_house_bots()]
    assert listed == [(name, house.__name__.lower(), 300) for name in ("ada/a", "bo/b")]
    assert found.pairs() == []
