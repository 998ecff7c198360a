"""A rigid piece's mass, centre of mass and inertia, and how pieces add up."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from hydra_sim2sim.body.space import ORIGIN, Matrix, Pose, Vector, add, dot, product, scale, subtract, transpose

ENTRIES = {"xx": (0, 0), "yy": (1, 1), "zz": (2, 2), "xy": (0, 1), "xz": (0, 2), "yz": (1, 2)}
"""The order of an inertia's six numbers, which is that of MJCF's `fullinertia`."""


@dataclass(frozen=True)
class Inertial:
    mass: float | None = None
    com: Vector | None = None
    inertia: Vector | None = None
    """About the centre of mass."""

    def placed(self, pose: Pose) -> "Inertial":
        return Inertial(
            self.mass, self.com and pose.point(self.com), self.inertia and rotated(self.inertia, pose.rotation)
        )


def rotated(inertia: Vector, rotation: Matrix) -> Vector:
    xx, yy, zz, xy, xz, yz = inertia
    tensor = product(product(rotation, ((xx, xy, xz), (xy, yy, yz), (xz, yz, zz))), transpose(rotation))
    return tuple(tensor[row][column] for row, column in ENTRIES.values())


def merged(pieces: Sequence[Inertial]) -> Inertial:
    """The pieces welded together. What one of them does not state is unknown of the whole."""
    pieces = [piece for piece in pieces if piece.mass != 0]
    if len(pieces) <= 1:
        return pieces[0] if pieces else Inertial(0.0)
    masses = [piece.mass for piece in pieces if piece.mass is not None]
    centres = [piece.com for piece in pieces if piece.com]
    inertias = [piece.inertia for piece in pieces if piece.inertia]
    if len(masses) < len(pieces):
        return Inertial()
    mass = sum(masses)
    if len(centres) < len(pieces):
        return Inertial(mass)
    com = scale(reduce(add, map(scale, centres, masses), ORIGIN), 1 / mass)
    if len(inertias) < len(pieces):
        return Inertial(mass, com)
    inertias += [_of_point(each, subtract(centre, com)) for each, centre in zip(masses, centres, strict=True)]
    return Inertial(mass, com, tuple(map(sum, zip(*inertias, strict=True))))


def _of_point(mass: float, offset: Vector) -> Vector:
    return tuple(mass * ((i == j) * dot(offset, offset) - offset[i] * offset[j]) for i, j in ENTRIES.values())
