"""A bot written for release 0.2.0."""

from unoarena import Bot, Card, View


class Veteran(Bot):
    wild_worth = -1

    def play(self, view: View) -> Card | None:
        return max(view.playable, key=lambda card: self.wild_worth if card.is_wild else card.points)
