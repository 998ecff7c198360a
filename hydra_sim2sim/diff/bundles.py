"""`sim2sim-diff` on deploy files: one bundle against itself, or a bundle against a run or another bundle."""

from dataclasses import replace
from pathlib import Path

from hydra_sim2sim.deploy.check import check
from hydra_sim2sim.deploy.description import Description
from hydra_sim2sim.deploy.files import Files, built_on, bundle_folder, files_around, find_files
from hydra_sim2sim.diff import one_run, two_runs
from hydra_sim2sim.diff.bundle_answers import as_contract, as_one, as_verdict, not_read
from hydra_sim2sim.diff.request import Answer, Request
from hydra_sim2sim.errors import Sim2SimError
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.text import short


def answer(request: Request) -> Answer | None:
    if request.each_bundle:
        return _each(request)
    sides = list(map(find_files, request.paths))
    bundles = [path for path, files in zip(request.paths, sides, strict=True) if files.is_bundle]
    if not bundles:
        return None
    if len(sides) == 1:
        return _one(request, sides[0])
    if all(map(_is_run, request.paths, sides)):
        return _two_runs(request, sides) if len(sides) == 2 else None
    if len(sides) > 2:
        raise Sim2SimError(
            f"{short(bundles[0])} is deployed, and is compared with one thing at a time. Give two paths."
        )
    sides = [files if files.readers else _of_run(path, files) for path, files in zip(request.paths, sides, strict=True)]
    return as_verdict(check(list(map(_read, sides)), request.allow), sides, request)


def _one(request: Request, files: Files) -> Answer:
    path = request.paths[0]
    outcome = check([_read(files)], request.allow)
    if outcome.is_known:
        return as_verdict(outcome, [files], request)
    if not files.configs and _is_run(path, files) and (contract := one_run.answer(request)):
        reasons = files.passed_over | dict.fromkeys(files.networks, "the run states nothing that it could be held to")
        lines = [f"unchecked: {short(file)}: {reason}" for file, reason in reasons.items()]
        return replace(
            contract, text="\n".join([contract.text, *lines]), document=contract.document | not_read(reasons)
        )
    if len(outcome.descriptions) == 1 and not files.passed_over:
        return as_contract(outcome)
    return as_verdict(outcome, [files], request)


def _two_runs(request: Request, sides: list[Files]) -> Answer | None:
    """The configs' own verdict, and with it that of the deploy files in the two runs."""
    if (configs := two_runs.answer(request)) is None:
        return None
    descriptions = [_read(files, strictly=bool(files.configs)) for files in sides]
    return as_one(configs, check(descriptions, request.allow, runs_apart=True), sides, request)


def _each(request: Request) -> Answer:
    """For pre-commit, which passes every changed file: check each bundle that they are part of, once."""
    paths = [each for path in request.paths for each in (path, *built_on(path))]
    bundles = {tuple(files.readers): (path, files) for path in paths if (files := files_around(path)).is_bundle}
    answers = [
        (short(bundle_folder(path)), as_verdict(check([_read(files)], request.allow), [files], request))
        for path, files in bundles.values()
    ]
    texts = [f"{each.text}\nUnchecked: {each.not_compared}" if each.not_compared else each.text for _, each in answers]
    compatible = all(each.compatible for _, each in answers)
    document = {"compatible": compatible, "bundles": [{"folder": name, **each.document} for name, each in answers]}
    return Answer("\n\n".join(texts) or "None of these files is part of a bundle.", document, compatible)


def _read(files: Files, strictly: bool = True) -> list[Description]:
    """Read each file. Unless `strictly`, one that cannot be read is listed as not read."""
    descriptions = []
    for file, read in files.readers.items():
        try:
            descriptions.append(read(file))
        except Sim2SimError as error:
            if strictly:
                raise
            files.passed_over[file] = str(error).removeprefix(f"Cannot read {short(file)}").lstrip(": ")
    return descriptions


def _is_run(path: Path, files: Files) -> bool:
    """Whether a path has a training config of its own. An export inside a run's folder has none."""
    if files.training or not files.is_bundle:
        return True
    if not path.expanduser().is_dir():
        return False
    try:
        run = open_run(path)
    except Sim2SimError:
        return False
    return run.file is not None and run.file not in files.configs and run.folder.samefile(path.expanduser())


def _of_run(path: Path, files: Files) -> Files:
    """The training files of the run that a checkpoint belongs to."""
    if not path.expanduser().exists():
        raise Sim2SimError(f"{short(path)} does not exist. Give a run, a bundle, or a file of one.")
    is_checkpoint = path.expanduser().is_file() and path.suffix.lower() not in (".yaml", ".yml")
    if is_checkpoint:
        run = open_run(path)
        training = find_files(run.folder).training
        if training:  # A folder that several jobs used has a sidecar for each, and one wrote this checkpoint.
            return Files({file: read for file, read in training.items() if file == run.file} or training)
    reasons = "".join(f"\n  {short(file)}: {reason}" for file, reason in files.passed_over.items())
    raise Sim2SimError(
        f"{short(path)} has nothing that a deploy file can be compared with: no ONNX file, runner's config, env.yaml "
        f"or run_config.json. Checkpoints and TorchScript files are never opened.{reasons}"
    )
