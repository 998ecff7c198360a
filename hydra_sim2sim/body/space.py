"""Vectors, rotations and poses in three dimensions. They are tuples, since this package may not import NumPy."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]
"""Three rows."""

ORIGIN: Vector = (0.0, 0.0, 0.0)
X, Y, Z = IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def vector(numbers: Iterable[float]) -> Vector:
    return tuple(map(float, numbers))


def add(a: Vector, b: Vector) -> Vector:
    return (a[0] + b[0], a[1] + b[1], a[2] + b[2])


def subtract(a: Vector, b: Vector) -> Vector:
    return (a[0] - b[0], a[1] - b[1], a[2] - b[2])


def scale(a: Vector, factor: float) -> Vector:
    return tuple(factor * each for each in a)


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def length(a: Vector) -> float:
    return math.hypot(*a)


def unit(a: Vector) -> Vector:
    return scale(a, 1 / length(a))


def across(a: Vector, axis: Vector) -> Vector:
    """The part of `a` that is perpendicular to a unit axis."""
    return subtract(a, scale(axis, dot(a, axis)))


def angle(a: Vector, b: Vector) -> float:
    return math.atan2(length(cross(a, b)), dot(a, b))


def angle_about(axis: Vector, a: Vector, b: Vector) -> float:
    """The turn about a unit axis that brings `a` nearest to `b`."""
    return math.atan2(dot(cross(a, b), axis), dot(across(a, axis), b))


def transpose(matrix: Matrix) -> Matrix:
    return tuple(zip(*matrix, strict=True))


def rotate(rotation: Matrix, a: Vector) -> Vector:
    return (dot(rotation[0], a), dot(rotation[1], a), dot(rotation[2], a))


def product(a: Matrix, b: Matrix) -> Matrix:
    columns = transpose(b)
    return tuple(rotate(columns, row) for row in a)


def from_quaternion(wxyz: Iterable[float]) -> Matrix:
    w, x, y, z = unit(vector(wxyz))
    return (
        (1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)),
        (2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)),
        (2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)),
    )


def turn(axis: Vector, radians: float) -> Matrix:
    return from_quaternion((math.cos(radians / 2), *scale(axis, math.sin(radians / 2))))


def turn_between(a: Vector, b: Vector) -> Matrix:
    """A shortest rotation from one unit vector to another."""
    normal = cross(a, b)
    if length(normal) < 1e-9:
        normal = max(cross(a, X), cross(a, Y), key=length)
    return turn(unit(normal), angle(a, b))


@dataclass(frozen=True)
class Pose:
    """A rotation, then a shift."""

    position: Vector = ORIGIN
    rotation: Matrix = IDENTITY

    def __matmul__(self, inner: "Pose") -> "Pose":
        return Pose(self.point(inner.position), product(self.rotation, inner.rotation))

    def point(self, a: Vector) -> Vector:
        return add(self.position, rotate(self.rotation, a))

    def direction(self, a: Vector) -> Vector:
        return rotate(self.rotation, a)

    def inverse(self) -> "Pose":
        back = transpose(self.rotation)
        return Pose(scale(rotate(back, self.position), -1), back)

    @property
    def radians(self) -> float:
        """How far it turns."""
        return math.acos(max(-1.0, min(1.0, (sum(self.rotation[i][i] for i in range(3)) - 1) / 2)))


def pivot(centre: Vector, rotation: Matrix) -> Pose:
    """A rotation about a point."""
    return Pose(subtract(centre, rotate(rotation, centre)), rotation)


def joint_motion(kind: str, axis: Vector, anchor: Vector, amount: float) -> Pose:
    """What a hinge or a slide does to its link."""
    return Pose(scale(axis, amount)) if kind == "slide" else pivot(anchor, turn(axis, amount))
