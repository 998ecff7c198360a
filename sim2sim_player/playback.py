"""The result of playing a policy in one engine, with its text, its JSON and its exit code."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hydra_sim2sim.text import count, one_line, table
from hydra_sim2sim.values.keys import Value
from sim2sim_player.diagnosis.result import Cause, Diagnosis
from sim2sim_player.session import Session
from sim2sim_player.trace import SETTLING, Trace


@dataclass(frozen=True, eq=False)
class Playback:
    """How a policy did.

    Attributes:
        session: What was played.
        engine: Where.
        trace: Every step of every episode.
        diagnosis: What was found out about a failure. None if it passed, or if nobody asked.
        repaired: The first episodes again, with the causes repaired.
    """

    session: Session
    engine: str
    trace: Trace
    diagnosis: Diagnosis | None = None
    repaired: Trace | None = None

    @property
    def causes(self) -> tuple[Cause, ...]:
        """Why it failed, if it did and that was found out."""
        return self.diagnosis.causes if self.diagnosis else ()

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
        """The mean forward speed in m/s, once settled. It is 0.0 if no episode lasted that long."""
        return float(self.trace.mean_velocity[0])

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, or changed in the model or in its integration."""
        return (*self.session.notes, *self.trace.notes)

    @property
    def exit_code(self) -> int:
        """0 if it did what it was told, 1 if it fell or did not follow, and 2 if the run was too short to tell."""
        return 2 if self.trace.is_too_short else int(not self.trace.passed)

    @property
    def verdict(self) -> str:
        """One sentence that says how it did."""
        trace, goal = self.trace, "the command" if self.trace.clip_error is None else "the clip"
        if self.falls:
            when = f"after {np.nanmedian(trace.fell_at):.1f} s at the median"
            return f"It falls in {self.falls} of {count(self.episodes, 'episode')}, {when}."
        if not trace.is_told and trace.clip_error is None:
            return "It stays up."
        if trace.is_too_short:
            return f"It stays up, but the run is too short to judge its speed: play for over {SETTLING:g} s."
        if trace.follows and trace.stands_still:
            return "It stays up, but hardly moves. The command is too small to judge: give a larger one."
        return f"It stays up and follows {goal}." if trace.follows else f"It stays up, but does not follow {goal}."

    def diagnosed(self, seed: int = 0, progress: Callable[[float], None] = lambda share: None) -> "Playback":
        """Look for the cause, if it failed. `seed` is the one that it was played with."""
        if self.exit_code != 1:
            return self
        from sim2sim_player.diagnosis.diagnosing import diagnose

        diagnosis, repaired = diagnose(self.session, self.trace, engine=self.engine, seed=seed, progress=progress)
        return replace(self, diagnosis=diagnosis, repaired=repaired)

    def plain(self) -> dict[str, Value]:
        """Give the result as JSON data."""
        trace, after = self.trace, self.repaired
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
            **(self.diagnosis or Diagnosis()).plain(),
            "repaired": after and {"episodes": after.episodes, "falls": after.falls, "speed": after.mean_velocity[0]},
        }

    def __str__(self) -> str:
        return side_by_side([self])


def side_by_side(playbacks: Sequence[Playback]) -> str:
    """Lay out the results of one session in several engines, for a terminal."""
    first = playbacks[0].trace
    traces = {each.engine: each.trace for each in playbacks}
    traces |= [("repaired", each.repaired) for each in playbacks if each.repaired]
    rows = [["", "told", *traces]]
    rows += [[f"falls in {first.seconds:.3g} s", "", *(f"{each.falls} of {each.episodes}" for each in traces.values())]]
    if first.clip_error is None:
        for axis, title in enumerate(("forward, m/s", "sideways, m/s", "turning, rad/s")):
            figures = (_figure(each, each.mean_velocity[axis], 2) for each in traces.values())
            rows.append([title, f"{first.command[axis]:.2f}", *figures])
    else:
        rows.append(["off the clip, rad", "", *(_figure(each, each.error, 3) for each in traces.values())])
    lines = [f"note: {note}" for note in dict.fromkeys(note for each in playbacks for note in each.notes)]
    lines = [*map(one_line, lines), *table(rows), *(f"{each.engine}: {each.verdict}" for each in playbacks)]
    return "\n".join([*lines, *(str(each.diagnosis) for each in playbacks if each.diagnosis)])


def _figure(trace: Trace, number: float, digits: int) -> str:
    """There is no figure if every episode fell before it had settled."""
    return f"{round(number, digits) + 0.0:.{digits}f}" if trace.settled.any() else "-"
