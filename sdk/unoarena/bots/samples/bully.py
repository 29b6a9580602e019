"""Bully hits the next player with the worst card it has, and trusts nobody."""

from unoarena import Bot, Card, View

PAIN = {"wild-draw-four": 5, "wild-triforce": 4, "draw-two": 3, "skip": 2, "reverse": 1}


class Bully(Bot):
    def play(self, view: View) -> Card | None:
        def nastiness(card: Card) -> tuple[int, int]:
            same_color = sum(other.color == card.color for other in view.hand)
            return PAIN.get(card.symbol, 0), 0 if card.is_wild else same_color

        return max(view.playable, key=nastiness, default=None)

    def challenge(self, view: View) -> bool:
        # The more cards the attacker holds, the likelier that one of them had the colour.
        attacker = view.opponents[-1]
        return view.hand_sizes[attacker] >= 4
