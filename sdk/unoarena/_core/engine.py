"""The engine's interface for the arena, which needs more of it than `unoarena.rules` shows.

The arbiter moves a game's table on directly, because `Game` would check each action again.
"""

from unoarena.rules import Game, _turns
from unoarena.rules._editions import ALIASES
from unoarena.rules._shuffle import seed_hash
from unoarena.rules._table import NOBODY, Table
from unoarena.rules._turns import apply, leave

__all__ = ["ALIASES", "NOBODY", "Table", "apply", "build", "leave", "seed_hash", "table_of"]


def table_of(game: Game) -> Table:
    """The game's whole state, with every hidden card."""
    return game._table


def build() -> str:
    return "pure Python" if _turns.__file__.endswith(".py") else "compiled"
