"""Whether a ladder's intervals hold, by simulation: the figures in docs/design/ladder.md.

Usage, from the repository's root: python -m benchmarks.ladder_simulation [--bots 30] [--terms 20]
"""

import argparse
from statistics import fmean

from rich.console import Console
from rich.progress import track

from tests.support.simulated_ladder import grown, moved_beyond_intervals, resubmit

UPLOADS_A_TERM = 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--bots", type=int, default=30)
    parser.add_argument("--terms", type=int, default=20)
    options = parser.parse_args()
    moves, late, misses, own_games, games = [], [], [], 0, 0
    for seed in track(range(options.terms), "Terms", console=Console(stderr=True)):
        ladder = grown(seed, options.bots)
        keen = max(ladder.codes)
        for _ in range(UPLOADS_A_TERM):
            # One author resubmits between every two uploads of the others.
            keen, _, _ = resubmit(ladder, keen)
            _, *move = resubmit(ladder, ladder.rng.choice(sorted(ladder.codes.keys() - {keen})))
            moves.append(move)
            leaver = ladder.rng.choice(sorted(ladder.codes.keys() - {keen}))
            new = ladder.upload(ladder.new_code(), replacing=leaver)
            late.append(ladder.placing(ladder.settle(), new))
            misses.append(abs(late[-1].lead - ladder.true_lead(new)) > late[-1].margin)
        own_games, games = own_games + ladder.games_without_a_newcomer, games + ladder.games
    shifts = sorted(abs(after.place - before.place) for before, after in moves)
    beyond = fmean(moved_beyond_intervals(*each) for each in moves)
    apart = fmean(abs(a.lead - b.lead) > a.margin + b.margin for a, b in moves)
    print(f"{options.bots} bots, {len(moves):,} resubmissions and as many late uploads")
    print(f"Resubmitted, and moved beyond the difference's interval: {beyond:.1%}")
    print(f"Resubmitted, and its two intervals do not overlap: {apart:.1%}")
    print(f"Places moved: {shifts[len(shifts) // 2]} in the middle, {shifts[-1]} at most")
    print(f"Late uploads whose interval misses the truth: {fmean(misses):.1%}")
    print(f"Their widest interval: ±{max(each.margin for each in late):.1f}")
    print(
        f"Their games: {fmean(e.games for e in late):,.0f}, {max(e.games for e in late):,} at most"
    )
    print(f"Games that no new version sat in: {own_games / games:.2%}")


if __name__ == "__main__":
    main()
