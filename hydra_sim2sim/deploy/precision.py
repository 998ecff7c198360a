"""How far a written number may be from the one that it stands for."""

import math
from decimal import Decimal

from hydra_sim2sim.checks.description import Written

RANDOMIZED_POSE = 0.01
"""Rad by which unitree_rl_lab's and BeyondMimic's training shifts each env's default pose."""


def written(text: str, place: str, quantity: str = "") -> Written:
    """A number that is right to half a unit in its last written place. Raises ValueError if it is no number.

    People write 0.3 for exactly 0.3 more often than for 0.34, so the slack has a cap: 0.005 rad for an `angle`, 2% of
    a `period`, and otherwise 7.5%, which lets 0.07 stand for 0.0745.
    """
    value = float(text)
    if math.isnan(value):
        raise ValueError(text)
    if math.isinf(value):
        return Written(value, 0.0, place)
    half_a_unit = 0.5 * 10.0 ** min(int(Decimal(text).as_tuple().exponent), 0)
    if float(f"{value:.3g}") == value and abs(value) >= 100:  # Unitree's exporter writes 157.7 as 158.0.
        half_a_unit = 0.5 * 10.0 ** (Decimal(text).adjusted() - 2)
    cap = {"angle": 0.005, "period": 0.02 * abs(value)}.get(quantity, 0.075 * abs(value))
    return Written(value, min(half_a_unit, cap), place)


def control_period(step: Written, decimation: int, place: str) -> Written:
    """A time step times the decimation that is written at `place`. Either line may be the one to edit."""
    return Written(step * decimation, step.slack * decimation, f"{step.place} times {place}")


def as_pose(angles: list[Written]) -> list[Written]:
    """Widen the slack of a pose that was exported from a randomized env: few angles are zero, or mirror another."""
    sizes = {abs(angle) for angle in angles if angle}
    if len(angles) < 6 or len(sizes) <= 0.6 * len(angles):
        return angles
    return [Written(angle, angle.slack + RANDOMIZED_POSE, angle.place) for angle in angles]
