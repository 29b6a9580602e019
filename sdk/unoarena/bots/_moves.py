"""Scoring the moves of a turn by rules of thumb."""

from operator import attrgetter, mul
from typing import NamedTuple

from unoarena import ActionKind, Card, Color, View
from unoarena.bots._deck import COLORS, Deck, Role
from unoarena.bots._memory import Memory
from unoarena.bots._weights import CROWD, DUEL

WINS = 10_000.0
"""The score of a move that goes out before anyone else has a turn."""
_ONE_CARD = 25.0
"""About what holding one card fewer is worth, for effects that the weights were not fitted on."""
_LONGEST_RUN = 6


class Move(NamedTuple):
    score: float
    card: Card | None
    """None draws or passes."""
    color: Color | None
    """The active colour afterwards."""


class Turn:
    """One seat's position, ready for comparing moves."""

    def __init__(self, view: View, memory: Memory) -> None:
        self.view, self.memory, self.deck = view, memory, memory.deck
        self.hand, self.sizes, self.opponents = view.hand, view.hand_sizes, view.opponents
        self.unseen = memory.unseen(self.hand)
        self.unseen_count = self.unseen.bit_count() or 1
        self.duel = len(self.opponents) == 1
        self.weights = DUEL if self.duel else CROWD
        of_role = self.deck.of_role
        self.turn_takers = of_role[Role.SKIP] | of_role[Role.ATTACK]
        if self.duel:
            self.turn_takers |= of_role[Role.REVERSE]

    def moves(self) -> list[Move]:
        """Every card with every colour that it may name, and the passive action; best first."""
        situation, weights = self._situation(), self.weights
        moves = []
        for card in self.view.playable:
            rest = list(self.hand)
            rest.remove(card)
            role = self.deck.traits[card].role
            if role is Role.REVERSE and self.duel:
                role = Role.SKIP
            score: float = sum(map(mul, weights.by_role[role], situation))
            moves += self.with_colors(card, rest, score + self._side_effects(card, rest))
        passive = self.view.legal_actions[-1].kind
        if passive is ActionKind.PASS:
            moves.append(Move(sum(map(mul, weights.passing, situation)), None, None))
        elif passive is ActionKind.DRAW:
            moves.append(Move(0.0, None, None))
        return sorted(moves, key=attrgetter("score"), reverse=True)

    def with_colors(self, card: Card, rest: list[Card], score: float = 0.0) -> list[Move]:
        """The moves that put `card` on top and leave `rest` in the hand."""
        deck, weights = self.deck, self.weights
        held = deck.adding(rest, 0)
        score += self._shape(rest, held)
        if card.color:
            twins = (self.unseen & deck.of_symbol[card.symbol]).bit_count()
            score += weights.symbol_unseen * 13 * twins / self.unseen_count
        follower = self._follower(card)
        may_go_out = self.duel and follower is None and not self._bluffs(card, held)
        moves = []
        for color in [card.color] if card.color else COLORS:
            if not rest or (may_go_out and _goes_out(deck, card, color, rest)):
                moves.append(Move(WINS, card, color))
            else:
                moves.append(Move(score + self._leaving(card, color, held, follower), card, color))
        return moves

    def _situation(self) -> tuple[float, ...]:
        """What the worth of a kind of card depends on: the columns of `Weights.by_role`."""
        theirs = self.sizes[self.opponents[0]]
        wilds = sum([card.color is None for card in self.hand])
        colored = len(self.hand) - wilds
        if self.duel:
            pressure = min(max(colored - theirs, 0), 6) / 6
        else:
            pressure = 1 / min([self.sizes[seat] for seat in self.opponents])
        return 1, 1 / theirs, theirs == 1, 1 / (colored + 1), min(wilds, 2) / 2, pressure

    def _follower(self, card: Card) -> int | None:
        """The opponent whose turn comes after this card; None if it is ours again."""
        traits = self.deck.traits[card]
        reverses = "reverse" in traits.words
        if "play-again" in traits.words or (self.duel and (traits.stops or reverses)):
            return None
        order = self.opponents[::-1] if reverses else self.opponents
        return order[1 if traits.stops else 0]

    def _shape(self, rest: list[Card], held: int) -> float:
        """How easy the rest of the hand will be to get rid of."""
        weights, fits = self.weights, self.deck.fits
        colors = {card.color for card in rest} - {None}
        covered = 0
        for card in rest:
            covered |= fits[card]
        cover = (covered & self.unseen).bit_count() / self.unseen_count if colors else 1.0
        score = cover * (weights.cover + weights.cover_late / max(len(rest), 1))
        if held & self.deck.wilds and (held & ~self.deck.wilds).bit_count() <= 1:
            score += weights.wild_finish
        return score + weights.colors_held * len(colors) / 4

    def _leaving(self, card: Card, color: Color, held: int, follower: int | None) -> float:
        """How good it is for us that the next play has to match `card` in `color`."""
        deck, weights = self.deck, self.weights
        suit, matches = deck.of_color[color], deck.colored_matches(card, color)
        size, same = held.bit_count(), (held & suit).bit_count()
        score = weights.color_unseen * (
            4 * (self.unseen & suit).bit_count() / self.unseen_count - 1
        )
        if same:
            score += weights.color_held
            score += weights.color_share * same / (held & ~deck.wilds).bit_count()
            score += weights.action_in_color * bool(held & suit & self.turn_takers)
        if follower is None:
            if held & matches:
                score += weights.follow_up + weights.follow_up_late / size
                score += weights.chain * bool(held & matches & self.turn_takers)
            return score
        opponent, theirs = self.memory.seats[follower], self.sizes[follower]
        stuck = opponent.chance_of_none(matches | deck.wilds, self.unseen, theirs)
        score += stuck * (weights.stuck + weights.stuck_late / theirs)
        score += stuck * weights.stuck_for_us * bool(held & matches)
        score += weights.follower_close / theirs + weights.follower_last_card * (theirs == 1)
        score += weights.their_color * (opponent.named is color)
        return score + weights.color_held_late * bool(same) / size

    def _bluffs(self, card: Card, held: int) -> bool:
        if "challengeable-penalty" not in self.deck.traits[card].words or not self.view.color:
            return False
        return bool(held & (self.deck.of_color[self.view.color] | self.deck.bluff_with))

    def _side_effects(self, card: Card, rest: list[Card]) -> float:
        """The risk of a challenge, and the cards that an unusual effect adds or takes."""
        traits = self.deck.traits[card]
        if not traits.words:
            return 0.0
        shed = -traits.self_draw
        if "swap-hands" in traits.words:
            shed += 2 * (len(rest) - min([self.sizes[seat] for seat in self.opponents]))
        if "pass-hands" in traits.words:
            shed += 2 * (len(rest) - self.sizes[self.opponents[-1]])
        if "discard-color" in traits.words:
            shed += sum([other.color is card.color for other in rest])
        score = _ONE_CARD * shed
        if card.is_wild and self._bluffs(card, self.deck.adding(rest, 0)):
            score += self.weights.bluff * self.memory.seats[self.opponents[0]].challenge_rate
        return score


def _goes_out(deck: Deck, top: Card, color: Color | None, rest: list[Card]) -> bool:
    """Whether one of two players, having played `top`, can play all of `rest` without a pause."""
    if not rest:
        return True
    if len(rest) > _LONGEST_RUN or not deck.traits[top].keeps_turn:
        return False
    for card in dict.fromkeys(rest):
        if color is None or card.color in (None, color) or card.symbol == top.symbol:
            others = rest.copy()
            others.remove(card)
            if _goes_out(deck, card, card.color, others):
                return True
    return False
