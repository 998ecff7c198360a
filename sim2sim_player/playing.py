"""Play a policy, and judge how it did."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.values.keys import Value
from sim2sim_player.control.situation import Situation
from sim2sim_player.playback import Playback
from sim2sim_player.robot import Robot
from sim2sim_player.rollout import Variant, rollout
from sim2sim_player.session import NetworkSource, Path, Session, prepare

_SHORTER = 4
"""If the integration breaks down, it is tried once more with a timestep this many times shorter."""


def play(
    bundle: Path | PolicySpec,
    robot: Path | Robot,
    *,
    command: Sequence[float] = (0.5, 0.0, 0.0),
    overrides: Mapping[str, Value] | None = None,
    allow: Sequence[str] = (),
    network: NetworkSource | None = None,
    engine: str = "mujoco",
    episodes: int = 32,
    seconds: float = 10.0,
    seed: int = 0,
) -> Playback:
    """Play a policy on a robot, as `sim2sim-rollout` does.

    Args:
        bundle: A folder or file that `sim2sim-diff` reads, or a spec.
        robot: An MJCF or a URDF.
        command: Forward and sideways speed in m/s, and yaw rate in rad/s.
        overrides: What the files leave out or get wrong, by the dotted keys of `policy.yaml`.
        allow: Keys at which the bundle's files may disagree.
        network: A file, or a function from (n, width) observations to (n, naction) actions, in place of the bundle's.
        engine: "mujoco" or "motrix".
        episodes: How many to play, each from a slightly different pose.
        seconds: The length of each.
        seed: Draws the poses.

    Raises:
        Sim2SimError: A file cannot be read, the files disagree, something is missing, or the integration broke down.
    """
    session = prepare(bundle, robot, command=command, overrides=overrides, allow=allow, network=network)
    return play_session(session, engine=engine, episodes=episodes, seconds=seconds, seed=seed)


def play_session(
    session: Session,
    *,
    engine: str = "mujoco",
    episodes: int = 32,
    seconds: float = 10.0,
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
    frames: Sequence[str] = (),
    on_step: Callable[[Situation, Situation], None] = lambda before, after: None,
) -> Playback:
    """Play what `prepare` has read. `progress`, `frames` and `on_step` are as in `rollout`, the rest as in `play`."""
    if episodes < 1 or not 0 < seconds < math.inf or seed < 0:
        raise Sim2SimError("Give at least one episode, a finite time above zero, and a seed that is not negative.")
    for _ in range(2):
        (trace,) = rollout(
            session.robot,
            [Variant(session.spec, command=session.command)],
            session.network,
            episodes=episodes,
            seconds=seconds,
            engine=engine,
            seed=seed,
            progress=progress,
            frames=frames,
            on_step=on_step,
        )
        if not trace.diverged.any():
            return Playback(session, engine, trace)
        shorter = trace.timestep / _SHORTER
        note = f"The integration broke down at a timestep of {trace.timestep:g} s, so {shorter:g} s is used."
        session = replace(session, spec=replace(session.spec, timestep=shorter), notes=(*session.notes, note))
    raise Sim2SimError(
        f"The integration in {engine} broke down in {trace.diverged.sum()} of {episodes} episodes, even at a timestep "
        f"of {trace.timestep:g} s. That is no verdict on the policy. Give force_limits or an armature with --set."
    )
