"""For luck.py and flaws.py: bots that play like no style, and good ones with a planted flaw."""

from unoarena import Action, ActionKind, Bot, Card, Color, View
from unoarena.bots import Champion, Greedy, Tactician


class Drawer(Greedy):
    """Draws or passes by choice, one time in four."""

    def play(self, view: View) -> Card | None:
        return None if self.rng.random() < 0.25 else super().play(view)


class Staller(Bot):
    """Plays nothing for its first 20 chances, and then tries to win."""

    waited = 0

    def play(self, view: View) -> Card | None:
        self.waited += 1
        return None if self.waited <= 20 else view.playable[0]


class _Flawed(Bot):
    flaw = ""

    def decide(self, view: View) -> Action:
        by_kind = {action.kind: action for action in view.legal_actions}
        wilds = [each for each in view.legal_actions if each.card and each.card.is_wild]
        if self.flaw == "forgetting-uno" and ActionKind.STAY_SILENT in by_kind:
            return by_kind[ActionKind.STAY_SILENT]
        if self.flaw == "challenging" and ActionKind.CHALLENGE in by_kind:
            return by_kind[ActionKind.CHALLENGE]
        if self.flaw == "naming-colors" and ActionKind.COLOR in by_kind:
            return view.legal_actions[self.rng.randrange(len(Color))]
        if self.flaw == "spending-wilds" and wilds:
            return wilds[0]
        return super().decide(view)


class FlawedTactician(_Flawed, Tactician):
    pass


class FlawedChampion(_Flawed, Champion):
    pass
