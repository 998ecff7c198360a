"""Directions, rotations and poses in three dimensions. A pose is a homogeneous 4 x 4 matrix."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Pose: TypeAlias = NDArray[np.float64]
Array: TypeAlias = NDArray[np.float64]
Point: TypeAlias = Array | Sequence[float]

ORIGIN = (0.0, 0.0, 0.0)
X, Y, Z = AXES = np.eye(3)
IDENTITY = np.eye(4)


def numbers(array: Point) -> tuple[float, ...]:
    """Give a vector as plain floats, which is how a `Body` holds it."""
    return tuple(map(float, array))


def pose(position: Point = ORIGIN, rotation: Array | Sequence[Point] = AXES) -> Pose:
    """Make the pose that rotates and then shifts."""
    matrix = IDENTITY.copy()
    matrix[:3, :3], matrix[:3, 3] = rotation, position
    return matrix


def point(frame: Pose, local: Point) -> Array:
    """Take a point through a pose."""
    return direction(frame, local) + frame[:3, 3]


def direction(frame: Pose, local: Point) -> Array:
    """Take a direction through a pose."""
    return frame[:3, :3] @ local


def length(a: Point) -> float:
    """Measure a vector."""
    return math.hypot(*a)


def crossing(a: Point) -> Array:
    """Make the matrix of the cross product with `a`. For one vector it is ten times as fast as `np.cross`."""
    return np.array([[0.0, -a[2], a[1]], [a[2], 0.0, -a[0]], [-a[1], a[0], 0.0]])


def across(a: Array, axis: Point) -> Array:
    """Give the part of `a` that is perpendicular to a unit axis."""
    return a - np.multiply(axis, a @ axis)


def angle(a: Point, b: Point) -> float:
    """Measure the angle between two directions, in rad."""
    return math.atan2(length(crossing(a) @ b), np.dot(a, b))


def angle_about(axis: Array, a: Array, b: Point) -> float:
    """Find the turn about a unit axis that brings `a` nearest to `b`, in rad."""
    return math.atan2(crossing(a) @ b @ axis, across(a, axis) @ b)


def turn(axis: Point, radians: float, centre: Point = ORIGIN) -> Pose:
    """Make the rotation about a line through `centre`. An axis of zeros gives none."""
    skew = crossing(axis) / (length(axis) or 1)
    rotation = AXES + math.sin(radians) * skew + (1 - math.cos(radians)) * skew @ skew
    return pose(centre - rotation @ centre, rotation)


def joint_motion(kind: str, axis: Array, anchor: Point, amount: float) -> Pose:
    """Give what a hinge or a slide does to its link."""
    return pose(axis * amount) if kind == "slide" else turn(axis, amount, anchor)
