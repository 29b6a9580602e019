"""Sly keeps its wilds for last, because a wild is a last card that can always be played."""

from unoarena import Bot, Card, View


class Sly(Bot):
    bonus = 3
    """How much it prefers an action card to a number. Each card of the same colour counts 2."""
    endgame = 2
    """It spends a wild once it has only this many other cards."""
    danger = 2
    """It also spends one once an opponent has only this many cards."""

    def play(self, view: View) -> Card | None:
        colored = [card for card in view.playable if not card.is_wild]
        if colored:
            return max(colored, key=lambda card: appeal(card, view, self.bonus))

        # Only a wild will do. Draw instead, unless the end of the round is near.
        left = sum(not card.is_wild for card in view.hand)
        fewest = min(view.hand_sizes[seat] for seat in view.opponents)
        if view.playable and (left <= self.endgame or fewest <= self.danger or view.penalty):
            return view.playable[-1]
        return None


def appeal(card: Card, view: View, bonus: float = Sly.bonus) -> float:
    """Stay in a colour that we have plenty of, and spend action cards before numbers."""
    same_color = sum(other.color == card.color for other in view.hand)
    return 2 * same_color + (bonus if card.number is None else 0)
