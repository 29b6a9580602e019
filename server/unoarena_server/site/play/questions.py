"""A decision as a person is asked it: a sentence, and something to press for each action."""

from collections.abc import Sequence
from typing import Any

from unoarena.rules import Action, ActionKind, EventKind
from unoarena_server.site.play.seat import Question, Seat

_LABELS = {
    ActionKind.DRAW: "Draw",
    ActionKind.PASS: "Keep it",
    ActionKind.CHALLENGE: "Challenge",
    ActionKind.CALL_UNO: "Call UNO!",
    ActionKind.STAY_SILENT: "Stay silent",
    ActionKind.CATCH: "Catch",
    ActionKind.LET_GO: "Let it go",
}


def ask(seat: Seat, question: Question, names: Sequence[str], now: float) -> dict[str, Any]:
    return {
        "move": len(seat.events),
        "seconds": round(question.deadline - now, 1),
        "text": _sentence(seat, question, names),
        "options": [
            {
                "action": action.name,
                "label": _label(action, question, names),
                "card": action.card.id if action.card else None,
                "color": action.color,
            }
            for action in question.actions
        ],
    }


def _label(action: Action, question: Question, names: Sequence[str]) -> str:
    if action.kind is ActionKind.ACCEPT:
        return f"Take {question.penalty}"
    if action.target is not None:
        return names[action.target]
    return _LABELS.get(action.kind) or (action.color or action.name).capitalize()


def _sentence(seat: Seat, question: Question, names: Sequence[str]) -> str:
    kinds = {action.kind for action in question.actions}
    match question.actions[-1].kind:
        case ActionKind.DRAW:
            return "Your turn. Play a card, or draw."
        case ActionKind.PASS:
            return f"You drew {question.actions[0].card}. Play it, or keep it."
        case ActionKind.ACCEPT:
            stack = "Play a card on it, or " * (ActionKind.PLAY in kinds)
            challenge = "challenge it as a bluff, or " * (ActionKind.CHALLENGE in kinds)
            return f"{stack}{challenge}take the penalty.".capitalize()
        case ActionKind.STAY_SILENT:
            return "You have one card left."
        case ActionKind.LET_GO:
            silent = next(e for e in reversed(seat.events) if e.kind is EventKind.STAY_SILENT)
            return f"{names[silent.seat or 0]} has not called UNO."
        case ActionKind.COLOR:
            return "Name a colour."
        case ActionKind.TARGET:
            return "Choose whom to aim at."
    return "You must play a card. Choose one."
