"""Lay terms and their history out as the network's input, for a batch in which each env may have its own spec."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import UNCLIPPED, PolicySpec, Term
from sim2sim_player.control.actions import per_env
from sim2sim_player.control.situation import Situation
from sim2sim_player.control.terms import BUILT_IN, TermFunction, term_function
from sim2sim_player.robot.fit import PER_JOINT_KINDS

_MEASUREMENT = ("site", "period", "phase_offsets", "cosine_first", "rest_below", "offset", "params")
"""The fields of a term that change what is measured. The others only say how it is laid out."""
_ENTRY = np.dtype([("column", int), ("age", int), ("scale", "f4"), ("low", "f4"), ("high", "f4")])


@dataclass(frozen=True)
class _Source:
    function: TermFunction
    term: Term
    columns: np.ndarray


class Observer:
    """Measures each distinct term once for all envs, keeps its history, and gathers each env's input from that.

    Args:
        specs: A fitted spec for each env. They may differ in anything but the width of their input.
        now: Any moment of the simulation, from which the terms' widths are learned.
        noise: The amplitude of the uniform noise on a term, by its name. It is added before the clip and the scale.
        rng: Draws the noise.

    Attributes:
        widths: The numbers that each term of the first spec takes, with all its frames.
    """

    def __init__(
        self,
        specs: Sequence[PolicySpec],
        now: Situation,
        noise: Mapping[str, float] | None = None,
        rng: np.random.Generator | None = None,
    ) -> None:
        self._sources: dict[object, _Source] = {}
        self._rng = rng or np.random.default_rng(0)
        self.widths = {term.name: entries.size for term, entries in self._entries(specs[0], now)}
        table = per_env(specs, lambda spec: self._layout(spec, now))
        count, depth = len(specs), table["age"].max() + 1
        self._noise = np.hstack(
            [np.full(len(each.columns), (noise or {}).get(each.term.name, 0.0)) for each in self._sources.values()]
        )
        self._frames = np.zeros((count, depth, len(self._noise)), np.float32)  # The newest is first.
        self._index = (np.arange(count)[:, None] * depth + table["age"]) * len(self._noise) + table["column"]
        self._scale, self._low, self._high = (table[name].copy() for name in ("scale", "low", "high"))
        self._repeats = np.array([spec.history_fill != "zeros" for spec in specs])

    def reset(self, now: Situation, envs: np.ndarray | None = None) -> np.ndarray:
        """Start the history of the envs in the boolean mask anew, and give the (n, width) float32 input of all."""
        rows = slice(None) if envs is None else envs
        frame = self._measure(now)[rows]
        self._frames[rows] = (frame * self._repeats[rows, None])[:, None]
        self._frames[rows, 0] = frame
        return self._gather()

    def advance(self, now: Situation, envs: np.ndarray | None = None) -> np.ndarray:
        """Add a frame to the history of the envs in the boolean mask, and give the (n, width) float32 input of all."""
        rows = slice(None) if envs is None else envs
        self._frames[rows, 1:] = self._frames[rows, :-1]
        self._frames[rows, 0] = self._measure(now)[rows]
        return self._gather()

    def _measure(self, now: Situation) -> np.ndarray:
        frame = np.concatenate([each.function(now, each.term) for each in self._sources.values()], axis=1)
        return frame + self._noise * self._rng.uniform(-1, 1, frame.shape) if self._noise.any() else frame

    def _gather(self) -> np.ndarray:
        return np.minimum(np.maximum(self._frames.take(self._index) * self._scale, self._low), self._high)

    def _layout(self, spec: PolicySpec, now: Situation) -> np.ndarray:
        """An entry for each number of the input."""
        terms = [entries for _, entries in self._entries(spec, now)]
        if spec.history_order != "newest_first":
            terms = [entries[::-1] for entries in terms]
        if spec.history_layout != "by_frame":
            return np.concatenate(terms, axis=None)
        if len({len(entries) for entries in terms}) > 1:
            raise Sim2SimError("A history that is laid out by frame needs the same length on every term.")
        return np.hstack(terms).ravel()

    def _entries(self, spec: PolicySpec, now: Situation) -> list[tuple[Term, np.ndarray]]:
        """Each term with its (history, width) entries, the newest frame first."""
        described = []
        for term in spec.terms or ():
            function = term_function(term)
            columns, kept = self._source(function, term, now).columns, np.ones(1)
            if term.kind in PER_JOINT_KINDS and function is BUILT_IN[term.kind]:
                names = term.joints or spec.joint_names
                columns = columns.reshape(-1, len(now.robot.joints))[:, now.robot.rows(names)].ravel()
                kept = np.resize([name not in (term.zeroed or ()) for name in names], len(columns))
            if len(term.scale or (1,)) not in (1, len(columns)):
                place, scales = spec.place("scale", term), len(term.scale or ())
                raise Sim2SimError(
                    f"{place}{place and ': '}{term.name} has {len(columns)} numbers, and {scales} scales."
                )
            entries = np.zeros((term.history or 1, len(columns)), _ENTRY)
            entries["column"], entries["age"] = columns, np.arange(len(entries))[:, None]
            entries["scale"] = scale = kept * (term.scale or (1.0,))
            factor = 1.0 if term.scale_first else np.where(scale, scale, 1.0)  # A clip before a scale is one after it.
            bounds = np.sort(np.multiply.outer(factor, term.clip or UNCLIPPED))
            entries["low"], entries["high"] = bounds.T
            described.append((term, entries))
        return described

    def _source(self, function: TermFunction, term: Term, now: Situation) -> _Source:
        options = [getattr(term, name) for name in _MEASUREMENT] if function in BUILT_IN.values() else term
        key = function, repr(options), term.width if term.kind == "height_scan" else None
        if key not in self._sources:
            shape, start = np.shape(function(now, term)), sum(len(each.columns) for each in self._sources.values())
            if len(shape) != 2 or shape[0] != len(now.time):
                raise Sim2SimError(f"The term {term.name} must give ({len(now.time)}, width) numbers, not {shape}.")
            self._sources[key] = _Source(function, term, start + np.arange(shape[1]))
        return self._sources[key]
