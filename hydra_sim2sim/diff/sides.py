"""Open each path that was given, and find what it holds: a config, descriptions of a policy, or a robot's model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hydra_sim2sim.body.files import Model, is_model, open_model
from hydra_sim2sim.deploy import Contents, find_files, read_bundles
from hydra_sim2sim.deploy.contents import read_training
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.policy.recorded import recorded_spec
from hydra_sim2sim.policy.spec import PolicySpec
from hydra_sim2sim.report import Report, combine
from hydra_sim2sim.runs import Run, open_run
from hydra_sim2sim.text import short


@dataclass(frozen=True)
class Side:
    """One of the things that are compared.

    Attributes:
        path: As it was given.
        label: What the findings call it.
        report: The files that were read or passed over, and what is wrong with each by itself.
        run: Its saved config, if it has one.
        specs: Its descriptions of a policy.
        says_more: Whether those come from anything but its config: an export, a deploy file or a recorded env.
        model: Its robot, if it is a model file.
    """

    path: Path
    label: str
    report: Report = field(default_factory=Report)
    run: Run | None = None
    specs: tuple[PolicySpec, ...] = ()
    says_more: bool = False
    model: Model | None = None


def open_sides(paths: Sequence[Path]) -> list[Side]:
    """Open the paths together, since one may name the joints that another only numbers."""
    labels = "AB" if len(paths) <= 2 else list(map(short, paths))
    models = {path: open_model(path) for path in paths if is_model(path)}
    others = [path for path in dict.fromkeys(paths) if path not in models]
    joints = next((list(model.body.joints) for model in models.values()), [])
    contents = dict(zip(others, read_bundles(*others, joints=joints), strict=True)) if others else {}
    sides = [
        Side(path, label, models[path].report, model=models[path])
        if path in models
        else _side(path, label, contents[path])
        for path, label in zip(paths, labels, strict=False)
    ]
    if feet := [name for side in sides for spec in side.specs if spec.body for name in spec.body.feet]:
        sides = [Side(s.path, s.label, s.report, model=open_model(s.path, feet)) if s.model else s for s in sides]
    return sides


def _side(path: Path, label: str, contents: Contents) -> Side:
    run = _own_run(path) if contents.is_deployed else open_run(path)
    if run is None:
        return Side(path, label, contents.report, specs=contents.specs, says_more=True)
    if run.file is None:
        raise Sim2SimError(
            f"{short(path)} holds no saved config and no deploy file. `sim2sim-diff --help` lists what can be compared."
        )
    trained = contents if contents.specs else read_training(run)
    report = combine(Report(read={run.file: "config"}), contents.report, trained.report)
    return Side(path, label, report, run, trained.specs, contents.is_deployed or recorded_spec(run) is not None)


def _own_run(path: Path) -> Run | None:
    """Open the run whose config lies in a bundle's own folder. An export inside a run's folder has none."""
    try:
        run = open_run(path) if path.is_dir() else None
    except Sim2SimError:
        return None
    is_own = run and run.file and run.file not in find_files(path).configs and run.folder.samefile(path)
    return run if is_own else None
