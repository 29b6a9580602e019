"""Playing a guessed deal a few turns ahead."""

from unoarena import Action, ActionKind, Color, Game, Scoring, View
from unoarena.bots._deck import COLORS, Deck
from unoarena.bots._moves import Move
from unoarena.bots._outlook import chance_to_win

# Further than this, the noise of the cards drawn outweighs what is learned.
_TURNS = 4
_STARTS_A_TURN = (ActionKind.DRAW, ActionKind.PLAY)
_UNO = (ActionKind.STAY_SILENT, ActionKind.LET_GO)


class Playouts:
    """Playouts from one decision."""

    def __init__(self, view: View, deck: Deck) -> None:
        self.view, self.deck = view, deck
        self.playing = (view.seat, *view.opponents)

    def value(self, deal: Game, move: Move) -> float:
        """Our chance to win the round after `move`. The deal is left as it was."""
        game = deal.copy(record=False)
        legal, color = game.legal_actions(), move.color
        # When only the colour is left to name, the loop names it.
        if legal[-1].color is None:
            game.apply(next((action for action in legal if action.card is move.card), legal[-1]))
        turns = 0
        while not game.over and game.dealer == deal.dealer:
            legal = game.legal_actions()
            if legal[-1].kind in _STARTS_A_TURN:
                if turns == _TURNS:
                    return chance_to_win(game, self.deck, self.view.seat, self.playing)
                turns, color = turns + 1, None
            game.apply(self._plain_action(game, legal, color))
        return float(self._round_winner(game) == self.view.seat)

    def _plain_action(self, game: Game, legal: tuple[Action, ...], color: Color | None) -> Action:
        """What a sensible player would do without thinking, from its own hand alone."""
        passive = legal[-1]
        if passive.kind in _UNO:
            return legal[0]
        if passive.kind is ActionKind.ACCEPT:
            return legal[0] if legal[0].card else passive
        if passive.target is not None:
            return min(legal, key=lambda action: len(game.hand(action.target or 0)))
        held = [card.color for card in game.hand(game.seat)]
        if passive.color:
            return legal[COLORS.index(color or max(COLORS, key=held.count))]
        best, most, wild = None, -1, passive
        for action in legal:
            card = action.card
            if card and card.color:
                appeal = 2 * held.count(card.color) + 3 * (card.number is None)
                if appeal > most:
                    best, most = action, appeal
            elif card:
                wild = action
        if best:
            return best
        nearly_over = len(held) - held.count(None) <= 2 or any(
            len(game.hand(seat)) <= 2 for seat in self.playing
        )
        return wild if nearly_over else passive

    def _round_winner(self, game: Game) -> int | None:
        if self.view.scoring is Scoring.ROUND:
            return game.winner
        pick = min if self.view.scoring is Scoring.LOW_SCORE else max
        return pick(self.playing, key=lambda seat: game.scores[seat] - self.view.scores[seat])
