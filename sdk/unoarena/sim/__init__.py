"""A fast simulator of the same rules, for search, learning and analysis. It needs Numba.

Importing it loads its machine code, so that a bot never waits for that on its clock.
"""

from unoarena._core.extras import needing

with needing("unoarena.sim", "sim"):
    from unoarena.sim._chances import win_chances
    from unoarena.sim._playouts import play_out as _play_out
    from unoarena.sim._policies import POLICIES

__all__ = ["POLICIES", "win_chances"]

_play_out.load()
