"""How much each rule of thumb counts. Only the differences between moves matter.

The numbers were fitted by policy gradient in Wilderness rounds, against `random` and in self-play.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Weights:
    """A `_late` weight is divided by the size of the hand that it is about."""

    by_role: tuple[tuple[float, ...], ...]
    """Playing a card of each `Role` rather than drawing. The columns: always; one over the next
    player's hand size; that player has one card; we have few coloured cards; we have wilds; we
    are behind."""
    passing: tuple[float, ...]
    """Keeping a card that was just drawn, with the same columns."""
    color_share: float
    """The share of our coloured cards that have the colour we leave."""
    color_held: float
    """We hold that colour at all."""
    color_held_late: float
    action_in_color: float
    """We hold a card of that colour that takes a turn from somebody."""
    color_unseen: float
    """How far that colour is above a quarter of the unseen cards."""
    symbol_unseen: float
    """How common the played card's symbol is among the unseen cards."""
    cover: float
    """The share of unseen cards on which we could play without a wild."""
    cover_late: float
    colors_held: float
    """The share of the four colours that we still hold."""
    wild_finish: float
    """We are left with wilds and at most one other card."""
    follow_up: float
    """The turn is ours again, and we can play without a wild."""
    follow_up_late: float
    chain: float
    """The turn is ours again, and we can keep it once more."""
    stuck: float
    """The chance that the follower, whose turn comes next, cannot play."""
    stuck_late: float
    stuck_for_us: float
    """That chance, when we could play on the card ourselves."""
    follower_close: float
    """One over the follower's hand size."""
    follower_last_card: float
    their_color: float
    """The follower named the colour that we leave."""
    bluff: float
    """The play is a bluff, times the chance of a challenge."""


DUEL = Weights(
    by_role=(
        (95.5, -65.8, -11.7, -0.6, 20.7, 13.5),
        (63.9, -47.6, 32.4, 14.1, 25.6, 5.9),
        (63.9, -47.6, 32.4, 14.1, 25.6, 5.9),
        (47.9, 35.3, 10.6, 18.7, 24.7, 13.0),
        (0.7, -5.7, 0.8, -3.7, 48.5, 6.8),
        (-57.2, 104.3, -13.6, -0.1, 54.6, 16.8),
    ),
    passing=(6.0, -20.3, -18.5, -0.2, 9.8, 3.5),
    color_share=9.0,
    color_held=1.4,
    color_held_late=24.4,
    action_in_color=-4.5,
    color_unseen=-24.9,
    symbol_unseen=-5.8,
    cover=-32.6,
    cover_late=-5.5,
    colors_held=-37.3,
    wild_finish=11.4,
    follow_up=15.4,
    follow_up_late=26.7,
    chain=-15.1,
    stuck=-22.6,
    stuck_late=171.7,
    stuck_for_us=20.4,
    follower_close=-71.5,
    follower_last_card=-10.9,
    their_color=-5.7,
    bluff=-65.3,
)

CROWD = Weights(
    by_role=(
        (55.0, -6.6, -4.2, 8.0, 3.4, 4.2),
        (48.1, 12.0, 0.4, 34.9, 7.0, -7.0),
        (53.4, 2.9, -16.1, 0.8, 5.5, 4.7),
        (41.8, 55.3, 4.7, 40.1, -2.4, -3.6),
        (-57.0, 16.8, 8.4, 13.7, 42.2, 15.6),
        (-54.3, 61.1, 3.8, -2.7, 36.6, 10.5),
    ),
    passing=(17.1, -9.6, 0.9, -7.6, 17.5, -4.7),
    color_share=8.4,
    color_held=-1.1,
    color_held_late=53.0,
    action_in_color=-1.0,
    color_unseen=-31.6,
    symbol_unseen=-9.7,
    cover=15.7,
    cover_late=35.7,
    colors_held=-17.6,
    wild_finish=28.1,
    follow_up=0.0,
    follow_up_late=0.0,
    chain=0.0,
    stuck=-7.2,
    stuck_late=114.9,
    stuck_for_us=0.3,
    follower_close=-65.1,
    follower_last_card=-20.7,
    their_color=-0.6,
    bluff=-52.9,
)
