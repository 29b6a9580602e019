"""Sly keeps its wilds for last, because a wild is a last card that can always be played."""

from unoarena import Bot, Card, View


class Sly(Bot):
    def play(self, view: View) -> Card | None:
        colored = [card for card in view.playable if not card.is_wild]
        if colored:
            return max(colored, key=lambda card: appeal(card, view))

        # Only a wild will do. Draw instead, unless the end of the round is near.
        left = sum(not card.is_wild for card in view.hand)
        danger = min(view.hand_sizes[seat] for seat in view.opponents) <= 2
        if view.playable and (left <= 2 or danger or view.penalty):
            return view.playable[-1]
        return None


def appeal(card: Card, view: View) -> int:
    """Stay in a colour that we have plenty of, and spend action cards before numbers."""
    same_color = sum(other.color == card.color for other in view.hand)
    return 2 * same_color + (3 if card.number is None else 0)
