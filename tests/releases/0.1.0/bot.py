"""A bot written for release 0.1.0, which uses all of its bot API."""

from unoarena import Bot, Card, Color, Event, EventKind, Game, View


class Veteran(Bot):
    @classmethod
    def setup(cls) -> None:
        print("Veteran is ready.")

    def __init__(self) -> None:
        self.bluffs = 0

    def observe(self, event: Event) -> None:
        self.bluffs += event.kind is EventKind.BLUFF

    def play(self, view: View) -> Card | None:
        assert len(view.unseen) == sum(view.hand_sizes) - len(view.hand) + view.draw_pile_size
        assert view.discards[-1] == view.top
        if len(view.hand) == 2 and view.time_allowed > 0.05:
            return max(view.playable, key=lambda card: self.wins_after(view, card))
        return min(view.playable, key=lambda card: (card.is_wild, -card.points))

    def wins_after(self, view: View, card: Card) -> bool:
        game = Game.from_view(view, self.rng)
        game.apply(f"play {card}")
        return game.play_out(self.rng) == view.seat

    def choose_color(self, view: View) -> Color:
        return max(Color, key=[card.color for card in view.hand].count)

    def challenge(self, view: View) -> bool:
        return view.penalty > 0 and (self.bluffs > 0 or self.rng.random() < 0.5)

    def choose_target(self, view: View) -> int:
        return view.opponents[0]
