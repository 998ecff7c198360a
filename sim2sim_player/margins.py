"""Find how far friction, mass, gains, delay and pushes can go before a policy falls."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.text import count, table
from hydra_sim2sim.values.keys import Value
from sim2sim_player.playback import Playback
from sim2sim_player.rollout import PUSH_INTERVAL, Variant, rollout
from sim2sim_player.simulation import Physics
from sim2sim_player.trace import Trace

EPISODES, SECONDS = 4, 6.0
_LOWER, _HIGHER = (0.8, 0.65, 0.5, 0.35, 0.2, 0.1), (1.25, 1.5, 2, 3, 4, 6)
LADDERS: dict[str, tuple[str, str, tuple[float, ...]]] = {
    "less friction": ("friction", "x{:g}", (0.7, 0.5, 0.35, 0.2, 0.1, 0.05)),
    "more mass": ("mass", "x{:g}", (1.1, 1.25, 1.5, 1.75, 2, 2.5, 3)),
    "lower kp": ("kp", "x{:g}", _LOWER),
    "higher kp": ("kp", "x{:g}", _HIGHER),
    "lower kd": ("kd", "x{:g}", _LOWER),
    "higher kd": ("kd", "x{:g}", _HIGHER),
    "delay": ("delay", "{:g} s", (0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12)),
    "pushes": ("push", "{:g} m/s", (0.25, 0.5, 0.75, 1, 1.5, 2, 3)),
}
"""What each margin changes, how a level is written, and the levels from the mildest on."""


@dataclass(frozen=True)
class Margin:
    """How a policy does as one thing gets worse.

    Attributes:
        name: What gets worse.
        traces: The episodes at each level, from the mildest on. A level is a factor, a delay in s or a push in m/s.
    """

    name: str
    traces: Mapping[float, Trace]

    @property
    def follows_to(self) -> float | None:
        """The last level up to which it does what it is told, or None if not even at the first."""
        return self._last(lambda trace: trace.passed and not trace.stands_still)

    @property
    def stays_up_to(self) -> float | None:
        """The last level up to which no episode falls, or None if one does at the first."""
        return self._last(lambda trace: not trace.falls and not trace.diverged.any())

    @property
    def falls_at(self) -> float | None:
        """The first level at which an episode falls, or None if none does."""
        return next((level for level, trace in self.traces.items() if trace.falls), None)

    def written(self, level: float | None) -> str:
        """Write a level with its unit."""
        return "-" if level is None else LADDERS[self.name][1].format(level)

    def _last(self, holds: Callable[[Trace], bool]) -> float | None:
        return [None, *takewhile(lambda level: holds(self.traces[level]), self.traces)][-1]


@dataclass(frozen=True)
class Margins:
    """Every margin of a policy in one engine.

    Attributes:
        engine: Where it was played.
        margins: Each by its name.
    """

    engine: str
    margins: Mapping[str, Margin]

    def plain(self) -> dict[str, Value]:
        """Give them as JSON data."""
        return {
            name: {
                **{field: getattr(margin, field) for field in ("follows_to", "stays_up_to", "falls_at")},
                "levels": list(margin.traces),
                "falls": [trace.falls for trace in margin.traces.values()],
            }
            for name, margin in self.margins.items()
        }

    def __str__(self) -> str:
        rows = [["", "follows up to", "stays up to", "falls at"]]
        for name, each in self.margins.items():
            fall = each.written(each.falls_at)
            if each.falls_at is not None:
                fall += f" ({each.traces[each.falls_at].falls} of {each.traces[each.falls_at].episodes})"
            elif any(trace.diverged.any() for trace in each.traces.values()):
                fall = "unknown: the integration broke down"
            rows.append([name, each.written(each.follows_to), each.written(each.stays_up_to), fall])
        trace = next(iter(each.traces.values()))
        how = f"{count(trace.episodes, 'episode')} of {trace.seconds:.3g} s at each level"
        return "\n".join([f"Margins in {self.engine}, from {how}:", *table(rows)])


def find_margins(
    playback: Playback,
    *,
    episodes: int = EPISODES,
    seconds: float = SECONDS,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> Margins:
    """Make one thing worse at a time, and see how far a policy bears it.

    Args:
        playback: What `play` returned. Its robot, command and engine are used.
        episodes: How many to play at each level.
        seconds: The length of each. There is a push every 2 s.
        seed: Draws the starts and the directions of the pushes.
        progress: Is called with the share that is done.

    Raises:
        Sim2SimError: The policy fails as it is, or the episodes are too few or too short.
    """
    if playback.exit_code:
        raise Sim2SimError(f"A policy has margins only if it does what it is told. {playback.verdict}")
    if episodes < 1 or not PUSH_INTERVAL + 1 <= seconds < math.inf:
        raise Sim2SimError(f"Margins need at least one episode of {PUSH_INTERVAL + 1:g} s or more, to meet a push.")
    session, margins = playback.session, {}

    def play(quantity: str, levels: Sequence[float]) -> list[Trace]:
        variants = [
            Variant(session.spec, command=session.command, push=level)
            if quantity == "push"
            else Variant(session.spec, Physics(**{quantity: level}), session.command)
            for level in levels
        ]
        options: dict[str, Value] = {"episodes": episodes, "seconds": seconds, "engine": playback.engine, "seed": seed}
        return rollout(session.robot, variants, session.network, **options)

    for name, (quantity, _, levels) in LADDERS.items():
        # A batch shares the integrator that its stiffest gains need, so each higher gain is played alone.
        batches = [[level] for level in levels] if levels is _HIGHER else [list(levels)]
        traces = [trace for batch in batches for trace in play(quantity, batch)]
        margins[name] = Margin(name, dict(zip(levels, traces, strict=True)))
        progress(len(margins) / len(LADDERS))
    return Margins(playback.engine, margins)
