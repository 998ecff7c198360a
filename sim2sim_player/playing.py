"""Play a policy, and judge how it did."""

import math
from collections.abc import Callable, Mapping, Sequence

from hydra_sim2sim.deploy.discovery import PathLike
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.values.keys import Value
from sim2sim_player.control.situation import Situation
from sim2sim_player.playback import Playback
from sim2sim_player.robot import Robot
from sim2sim_player.session import NetworkSource, Session, prepare
from sim2sim_player.sound_rollout import sound_rollout


def play(
    bundle: PathLike | PolicySpec,
    robot: PathLike | Robot,
    *,
    command: Sequence[float] = (0.5, 0.0, 0.0),
    overrides: Mapping[str, Value] | None = None,
    allow: Sequence[str] = (),
    network: NetworkSource | None = None,
    engine: str = "mujoco",
    episodes: int = 32,
    seconds: float = 10.0,
    seed: int = 0,
    obstacles: bool = False,
    diagnose: bool = True,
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
        obstacles: Whether to keep the boxes and steps of a scene whose robot starts on a plane.
        diagnose: Whether to look for the cause, if it fails.

    Raises:
        Sim2SimError: A file cannot be read, the files disagree, something is missing, or the integration broke down.
    """
    session = prepare(
        bundle, robot, command=command, overrides=overrides, allow=allow, network=network, obstacles=obstacles
    )
    return play_session(session, engine=engine, episodes=episodes, seconds=seconds, seed=seed, diagnose=diagnose)


def play_session(
    session: Session,
    *,
    engine: str = "mujoco",
    episodes: int = 32,
    seconds: float = 10.0,
    seed: int = 0,
    diagnose: bool = True,
    progress: Callable[[float], None] = lambda share: None,
    frames: Sequence[str] = (),
    on_step: Callable[[Situation, Situation], None] = lambda before, after: None,
) -> Playback:
    """Play what `prepare` has read. `progress`, `frames` and `on_step` are as in `rollout`, the rest as in `play`."""
    if episodes < 1 or not 0 < seconds < math.inf or seed < 0:
        raise Sim2SimError("Give at least one episode, a finite time above zero, and a seed that is not negative.")
    hooks = {"progress": progress, "frames": frames, "on_step": on_step}
    session, trace = sound_rollout(session, episodes=episodes, seconds=seconds, engine=engine, seed=seed, **hooks)
    playback = Playback(session, engine, trace)
    return playback.diagnosed(seed) if diagnose else playback
