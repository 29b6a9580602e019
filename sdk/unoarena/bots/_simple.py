"""The two baselines. Ratings are anchored to `random`, so its play must never change."""

from unoarena._bot import Bot
from unoarena.rules import Card, Color, View
from unoarena.rules._cards import COLORS


class Random(Bot):
    """Plays any playable card in its hand, and names any colour or target."""

    def play(self, view: View) -> Card | None:
        playable = view.playable
        if len(playable) < 2:
            return playable[0] if playable else None
        cards = [card for card in view.hand if card in playable]
        return cards[int(self.rng.random() * len(cards))]

    def choose_color(self, view: View) -> Color:
        return self.rng.choice(COLORS)

    def choose_target(self, view: View) -> int:
        return self.rng.choice(view.opponents)


class Greedy(Bot):
    """Plays the card worth most, and names the colour it holds most of. Ties are by lot."""

    def play(self, view: View) -> Card | None:
        playable = view.playable
        if len(playable) < 2:
            return playable[0] if playable else None
        random = self.rng.random
        return max(playable, key=lambda card: card.points + random())

    def choose_color(self, view: View) -> Color:
        held = [card.color for card in view.hand]
        return max(COLORS, key=lambda color: held.count(color) + self.rng.random())
