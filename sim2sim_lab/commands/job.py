"""What `sim2sim-train` and `sim2sim-play` share: their usage text, their own keys, and failing in a sweep."""

import math
import sys
from collections.abc import Callable
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import wraps
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.deploy import names_a_bundle
from sim2sim_lab import CONF
from sim2sim_lab.errors import LabError


def _between(low: float, high: float, types: tuple[type, ...] = (int, float)) -> Callable[[Any], bool]:
    return lambda value: type(value) in types and low <= value <= high and math.isfinite(value)


_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "seed": ("a whole number from 0 to 2**31 - 1", _between(0, 2**31 - 1, (int,))),
    **dict.fromkeys(
        ("play.episodes", "algo*.num_*", "algo.*_iterations", "algo.*_interval", "algo.*_size"),
        ("a whole number of at least 1", _between(1, math.inf, (int,))),
    ),
    **dict.fromkeys(("play.speed", "play.sideways", "play.turn"), ("a number", _between(-math.inf, math.inf))),
    "play.seconds": ("from 0.001 to 3600", _between(0.001, 3600)),
    "play.max_fall_rate": ("between 0 and 1", lambda value: value is None or _between(0, 1)(value)),
    "play.video": ("an .mp4 or a .gif", lambda value: value is None or str(value).lower().endswith((".mp4", ".gif"))),
    "play.diagnose": ("true or false", lambda value: isinstance(value, bool)),
    "play.*": ("left out, since there is no such key. --help lists the keys", lambda value: False),
}
"""What the commands' own keys must be. The first pattern that matches a key decides."""


def run_job(job: Callable[[DictConfig], None], about: str) -> None:
    """Run a function as a Hydra app on the lab's config, once its keys have been checked.

    Args:
        job: Its module's name is the job's.
        about: The usage text, for a command that names no task.
    """
    _exit_unless_task_is_known(about)

    @wraps(job)
    def checked(cfg: DictConfig) -> None:
        try:
            _check_keys(cfg)
            job(cfg)
        except Exception as error:
            # Hydra shows the first error of a sweep only. The log's file may be that of the run that made this refuse.
            if (number := sweep_job()) is not None:
                print(f"Job #{number} failed: {error}", file=sys.stderr)
            raise

    hydra.main(config_path=str(CONF), config_name="config", version_base="1.3")(checked)()


def sweep_job() -> int | None:
    """Give this job's number under `--multirun`, or else None."""
    return OmegaConf.select(HydraConfig.get().job, "num")  # type: ignore[arg-type]


def _check_keys(cfg: DictConfig) -> None:
    sections = (
        f"{section}.{name}" for section in ("play", "algo", "algo.learner") for name in OmegaConf.select(cfg, section)
    )
    for key in ("seed", *sections):
        rule = next((rule for pattern, rule in _RULES.items() if fnmatchcase(key, pattern)), None)
        if rule and not rule[1](value := OmegaConf.select(cfg, key)):
            raise LabError(f"{key} must be {rule[0]}. It is {value!r}.")


def _exit_unless_task_is_known(about: str) -> None:
    """Hydra needs a task even for `--help`, and lists none that is in a subfolder. A run knows its own."""
    words = sys.argv[1:]
    tasks = [
        f"task={file.parent.name}/{file.stem}" for file in sorted(CONF.glob("task/*/*.yaml")) if file.stem != "base"
    ]
    usage = "\n  ".join([f"{about}\n\nChoose a task:", *tasks]) + "\n\nWith a task, --help lists every key."
    if any(word.lstrip("+").startswith("task=") for word in words):
        return
    if {"-h", "--help"} & {*words}:
        print(usage)
        sys.exit(0)
    has_flags = any(word.startswith("-") and word not in ("-m", "--multirun") for word in words)  # They may need none.
    sources = [word.partition("=")[2] for word in words if "sim2sim.source_run=" in word]
    with suppress(Sim2SimError):  # The plugin will report a source that cannot be read.
        if not has_flags and all(map(names_a_bundle, sources)):
            print(usage, file=sys.stderr)
            sys.exit(1)
