"""An exponential from plain arithmetic. A library's last digit may differ between machines."""

from unoarena.sim._jit import inline


@inline
def exp(x: float) -> float:
    """For x up to 0, and near enough."""
    x = max(x, -30.0) / 64
    power = 1 + x * (1 + x * (0.5 + x / 6))
    for _ in range(6):
        power *= power
    return power
