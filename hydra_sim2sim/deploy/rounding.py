"""How far a written number may be from the one that it stands for."""

import math
from decimal import Decimal

from hydra_sim2sim.policy.spec import Rounded
from hydra_sim2sim.report import Stated

RANDOMIZED_POSE = 0.01
"""Rad by which unitree_rl_lab's and BeyondMimic's training shifts each env's default pose."""


def rounded(text: str, quantity: str = "") -> Rounded:
    """Read a number that is right to half a unit in its last written place.

    People write 0.3 for exactly 0.3 more often than for 0.34, so the slack has a cap: 0.005 rad for an `angle`, 2% of
    a `period`, and otherwise 7.5%, which lets 0.07 stand for 0.0745.

    Raises:
        ValueError: The text is no number.
    """
    value = float(text)
    if math.isnan(value):
        raise ValueError(text)
    if math.isinf(value):
        return Rounded(value)
    half_a_unit = 0.5 * 10.0 ** min(int(Decimal(text).as_tuple().exponent), 0)
    if float(f"{value:.3g}") == value and abs(value) >= 100:  # Unitree's exporter writes 157.7 as 158.0.
        half_a_unit = 0.5 * 10.0 ** (Decimal(text).adjusted() - 2)
    cap = {"angle": 0.005, "period": 0.02 * abs(value)}.get(quantity, 0.075 * abs(value))
    return Rounded(value, min(half_a_unit, cap))


def as_pose(angles: list[Stated]) -> list[Stated]:
    """Widen the slack of a pose that was exported from a randomized env: few angles are zero, or mirror another."""
    if len(angles) < 6 or len({abs(each.value) for each in angles if each.value}) <= 0.6 * len(angles):
        return angles
    return [Stated(Rounded(each.value, each.value.slack + RANDOMIZED_POSE), each.place) for each in angles]
