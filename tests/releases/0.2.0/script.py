"""A script written for release 0.2.0, which uses its duels, simulator and analysis."""

from pathlib import Path

import unoarena
from unoarena import Game, analysis, logs, sim

bot = f"{Path(__file__).with_name('bot.py')}:Veteran(wild_worth=99)"
result = unoarena.duel(bot, "tactician", games=10, seed=1, jobs=1, save="games.jsonl", luck=True)
assert result.standings[0].adjusted.low <= result.standings[0].adjusted.high

game = Game("zelda", 3, seed=7)
view = game.view(game.seat)
chances = sim.win_chances(view, 100, policy="heuristic", action=view.legal_actions[0], seed=1)
assert round(sum(chances), 6) == 1

games = list(logs.read("games.jsonl"))
assert len(analysis.luck(games[0])) == 2
assert analysis.story(games[0], seat=1).moments[0].chances
assert all(mistake.cost > 0 for mistake in analysis.mistakes(games[0]))
found = analysis.analyse(games, result.standings[0].bot, examples=1)
assert all(cost.low <= cost.cost <= cost.high for cost in found.costs)
assert found.habits
