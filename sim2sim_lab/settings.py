"""The `env` section of the config, typed, so that a misspelt or missing key is an error. Units are SI.

OmegaConf takes no union with a container, so a per-joint setting is `Any` here, and `per_joint` checks it.
A key that is added here gets a default, so that saved runs still match the config. If `base.yaml` sets it, that default
goes in `[defaults]` of `layering.toml` too.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hydra_sim2sim.values.keys import dotted, walk
from sim2sim_lab.errors import EnvConfigError

# Infinity means "never" or "no limit" under these keys. Anywhere else it is refused, as NaN is everywhere.
_MAY_BE_INFINITE = {"push_seconds", "clip", "max_tilt_deg", "min_base_height"}


@dataclass
class Scene:
    model_file: str
    default_keyframe_name: str | None
    feet: list[str]


@dataclass
class Solver:
    iterations: int | None = None
    integrator: str | None = None


@dataclass
class Limits:
    low: Any = None
    high: Any = None


@dataclass
class Control:
    kp: Any = None  # null keeps a servo's own
    kd: Any = None
    joints: list[str] | None = None  # the policy's, in its order; null is every actuator's, in the file's order
    default_pose: Any = None  # replaces the keyframe's angles
    action_offset: Any = None  # the target of a zero action; null is the default pose
    target_limits: Limits = field(default_factory=Limits)


@dataclass
class ObservationTerm:
    scale: Any = 1.0  # one number, or a list as wide as the term
    clip: list[float] | None = None
    history_length: int = 1
    joints: list[str] | None = None  # for a term with a number a joint; null is the policy's joints
    rest_below: float = 0.0  # the clock reads zero while the command's norm is below this


@dataclass
class ObservationGroup:
    terms: dict[str, ObservationTerm | None]
    scale_first: bool = False  # scale and then clip
    history_by_frame: bool = False  # all terms of one step together, instead of all steps of one term
    newest_first: bool = False


@dataclass
class CommandRanges:
    lin_vel_x: list[float]
    lin_vel_y: list[float]
    ang_vel_z: list[float]


@dataclass
class Commands:
    resample_seconds: float
    ranges: CommandRanges
    standing_share: float = 0.1  # of the commands are zero, if the clock can rest


@dataclass
class Gait:
    period: float
    offsets: list[float]
    swing_fraction: float
    swing_height: float


@dataclass
class Reward:
    base_height_target: float
    tracking_sigma: float
    scales: dict[str, float | None]
    pose_weights: Any = 1.0


@dataclass
class DomainRand:
    friction_scale: list[float] = field(default_factory=lambda: [1.0, 1.0])
    added_mass: list[float] = field(default_factory=lambda: [0.0, 0.0])
    push_seconds: float = math.inf
    push_speed: float = 0.0


@dataclass
class EnvSettings:
    scene: Scene
    ctrl_dt: float
    sim_dt: float
    episode_seconds: float
    max_tilt_deg: float
    min_base_height: float
    reset_joint_noise: float
    action_scale: Any
    simulate_action_latency: bool
    observations: dict[str, ObservationGroup]
    commands: Commands
    gait: Gait
    reward: Reward
    control: Control = field(default_factory=Control)
    solver: Solver = field(default_factory=Solver)
    noise_config: dict[str, float] | None = None
    domain_rand: DomainRand | None = None
    critic_terms: list[str] = field(default_factory=lambda: ["base_lin_vel"])  # for a critic with no group of its own

    def steps(self, seconds: float) -> int:
        """Count the control steps in `seconds`, at least one."""
        return max(1, round(seconds / self.ctrl_dt))


def read_settings(cfg: DictConfig) -> EnvSettings:
    """Read `cfg.env`, and refuse a key or a number that no env could use."""
    try:
        values = OmegaConf.to_container(cfg.env, resolve=True, throw_on_missing=True)
        settings = cast(EnvSettings, OmegaConf.to_object(OmegaConf.merge(OmegaConf.structured(EnvSettings), values)))
    except OmegaConfBaseException as error:
        raise EnvConfigError(f"Cannot read {error.full_key} in env: {str(error).splitlines()[0]}") from error
    _check(settings, cfg.sim_backend)
    return settings


def require_known(key: str, names: Iterable[str], known: Collection[str]) -> None:
    """Refuse the names under a config key that are not among the known ones."""
    if unknown := [name for name in names if name not in known]:
        raise EnvConfigError(f"{key}: unknown {', '.join(unknown)}. Choose from: {', '.join(known)}.")


def _check(settings: EnvSettings, backend: str) -> None:
    for path, number in walk(asdict(settings)):
        may_be_infinite = not _MAY_BE_INFINITE.isdisjoint(path)
        if isinstance(number, float) and (math.isnan(number) or (math.isinf(number) and not may_be_infinite)):
            raise EnvConfigError(f"env.{dotted(path)} must be a finite number, not {number}.")
    rand = settings.domain_rand or DomainRand()
    positive = {
        "ctrl_dt": settings.ctrl_dt,
        "sim_dt": settings.sim_dt,
        "episode_seconds": settings.episode_seconds,
        "commands.resample_seconds": settings.commands.resample_seconds,
        "max_tilt_deg": settings.max_tilt_deg,
        "gait.period": settings.gait.period,
        "gait.swing_fraction": settings.gait.swing_fraction,
        "gait.swing_height": settings.gait.swing_height,
        "reward.tracking_sigma": settings.reward.tracking_sigma,
        "domain_rand.push_seconds": rand.push_seconds,
        "solver.iterations": settings.solver.iterations,
    }
    for key, value in positive.items():
        if value is not None and not value > 0:
            raise EnvConfigError(f"env.{key} must be above zero, not {value}.")
    ranges = {f"commands.ranges.{name}": bounds for name, bounds in vars(settings.commands.ranges).items()}
    ranges |= {"domain_rand.friction_scale": rand.friction_scale, "domain_rand.added_mass": rand.added_mass}
    for key, bounds in ranges.items():
        if len(bounds) != 2 or not bounds[0] <= bounds[1]:
            raise EnvConfigError(f"env.{key} must be [low, high], not {bounds}.")
    if not math.isclose(round(settings.ctrl_dt / settings.sim_dt) * settings.sim_dt, settings.ctrl_dt, rel_tol=1e-6):
        raise EnvConfigError(f"env.ctrl_dt ({settings.ctrl_dt}) must be a multiple of env.sim_dt ({settings.sim_dt}).")
    if not 0 <= settings.commands.standing_share <= 1:
        raise EnvConfigError("env.commands.standing_share must be from 0 to 1.")
    if backend == "motrix" and settings.solver.integrator:
        raise EnvConfigError("env.solver.integrator: Motrix has only one integrator. Remove the key.")
    if not 0 < len(settings.scene.feet) == len(settings.gait.offsets):
        raise EnvConfigError(f"env.gait.offsets needs one phase for each of env.scene.feet: {settings.scene.feet}.")
