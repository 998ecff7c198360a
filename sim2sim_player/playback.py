"""The result of playing a policy in one engine, with its text, its JSON and its exit code."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from hydra_sim2sim.text import count, one_line, table
from hydra_sim2sim.values.keys import Value
from sim2sim_player.session import Session
from sim2sim_player.trace import Trace


@dataclass(frozen=True)
class Cause:
    """Why a policy failed.

    Attributes:
        key: The key of the spec that is wrong, as `--set` names it.
        message: What is wrong, and how to mend it.
    """

    key: str
    message: str


@dataclass(frozen=True)
class Playback:
    """How a policy did.

    Attributes:
        session: What was played.
        engine: Where.
        trace: Every step of every episode.
        causes: Why it failed, if it did and that was found out.
    """

    session: Session
    engine: str
    trace: Trace
    causes: tuple[Cause, ...] = ()

    @property
    def episodes(self) -> int:
        """How many were played."""
        return self.trace.episodes

    @property
    def falls(self) -> int:
        """How many episodes ended in a fall."""
        return self.trace.falls

    @property
    def speed(self) -> float:
        """The mean forward speed in m/s, once settled."""
        return float(self.trace.mean_velocity[0])

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, or changed in the model or in its integration."""
        return (*self.session.notes, *self.trace.notes)

    @property
    def exit_code(self) -> int:
        """0 if it did what it was told, and 1 if it fell or did not follow."""
        return int(not self.trace.passed)

    @property
    def verdict(self) -> str:
        """One sentence that says how it did."""
        trace, goal = self.trace, "the command" if self.trace.clip_error is None else "the clip"
        if self.falls:
            when = f"after {np.nanmedian(trace.fell_at):.1f} s at the median"
            return f"It falls in {self.falls} of {count(self.episodes, 'episode')}, {when}."
        return f"It stays up and follows {goal}." if trace.follows else f"It stays up, but does not follow {goal}."

    def plain(self) -> dict[str, Value]:
        """Give the result as JSON data."""
        trace = self.trace
        return {
            "engine": self.engine,
            "passed": trace.passed,
            "verdict": self.verdict,
            "episodes": self.episodes,
            "seconds": round(trace.seconds, 6),
            "falls": self.falls,
            "speed": self.speed,
            "command": trace.command.tolist(),
            "velocity": trace.mean_velocity.tolist(),
            "clip_error": trace.error if trace.clip_error is not None and np.isfinite(trace.error) else None,
            "timestep": trace.timestep,
            "notes": list(self.notes),
            "causes": [asdict(cause) for cause in self.causes],
        }

    def __str__(self) -> str:
        return side_by_side([self])


def side_by_side(playbacks: Sequence[Playback]) -> str:
    """Lay out the results of one session in several engines, for a terminal."""
    first = playbacks[0].trace
    rows = [["", "told", *(each.engine for each in playbacks)]]
    rows += [[f"falls in {first.seconds:.3g} s", "", *(f"{each.falls} of {each.episodes}" for each in playbacks)]]
    if first.clip_error is None:
        for axis, title in enumerate(("forward, m/s", "sideways, m/s", "turning, rad/s")):
            numbers = first.command[axis], *(each.trace.mean_velocity[axis] for each in playbacks)
            rows.append([title, *(f"{round(number, 2) + 0.0:.2f}" for number in numbers)])
    else:
        rows.append(["off the clip, rad", "", *(f"{each.trace.error:.3f}" for each in playbacks)])
    lines = [f"note: {note}" for note in dict.fromkeys(note for each in playbacks for note in each.notes)]
    lines = [*map(one_line, lines), *table(rows)]
    for each in playbacks:
        lines += [f"{each.engine}: {each.verdict}", *(f"cause: {cause.message}" for cause in each.causes)]
    return "\n".join(lines)
