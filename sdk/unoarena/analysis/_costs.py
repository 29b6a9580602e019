"""The kinds of decision in which a bot can give something away, and what to tell its author."""

from typing import Final

from unoarena.rules import Action, ActionKind

KINDS: Final = {
    "forgetting-uno": (
        "Not calling UNO",
        "Always call it. In Python, leave that decision to `Bot.decide`.",
    ),
    "not-catching": ("Letting a silent opponent go", "Always catch it."),
    "challenging": (
        "Challenging when accepting was better",
        "Challenge only a bot that bluffs, and has so many cards that it likely had the colour.",
    ),
    "not-challenging": (
        "Accepting when challenging was better",
        "Challenge when the attacker has many cards and has not drawn on the old colour.",
    ),
    "naming-colors": (
        "Naming a worse colour",
        "Name a colour that you hold plenty of, and best one that the next player drew on.",
    ),
    "choosing-targets": ("Aiming at a worse seat", "Look at who is nearest to going out."),
    "spending-wilds": (
        "Spending wilds too early",
        "Keep a wild for your last card: play a coloured card, or draw while you have many left.",
    ),
    "holding-wilds": (
        "Holding on to wilds too long",
        "Use one when an opponent is about to go out, or when you have another for the end.",
    ),
    "drawing": ("Drawing or passing when playing was better", "Play the coloured card that fits."),
    "not-drawing": (
        "Playing when drawing or passing was better",
        "Hold back a card that keeps your turn until you can follow it with another.",
    ),
    "choosing-cards": (
        "Choosing a worse card among those that fit",
        "Leave a colour that you hold or that the next player drew on, and save action cards "
        "for a run at the end.",
    ),
}
"""Each with its title and its advice."""

_BY_ACTION: Final = {
    ActionKind.STAY_SILENT: "forgetting-uno",
    ActionKind.LET_GO: "not-catching",
    ActionKind.CHALLENGE: "challenging",
    ActionKind.COLOR: "naming-colors",
    ActionKind.TARGET: "choosing-targets",
}


def kind_of(played: Action, better: Action) -> str:
    if played.kind in _BY_ACTION:
        return _BY_ACTION[played.kind]
    if better.kind is ActionKind.CHALLENGE:
        return "not-challenging"
    spent, to_spend = (bool(each.card and each.card.is_wild) for each in (played, better))
    if spent != to_spend:
        return "spending-wilds" if spent else "holding-wilds"
    if played.card and better.card:
        return "choosing-cards"
    return "not-drawing" if played.card else "drawing"
