"""A run's record describes the job that wrote its checkpoints, whatever else ran in its folder."""

import json
import os
import shutil
import sys
import uuid
from pathlib import Path

import pytest
from hydra.core.hydra_config import HydraConfig

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, Sim2SimError
from hydra_sim2sim.contract.clauses import Loading
from hydra_sim2sim.runs import files, narrowed, open_run

STRICT = "+sim2sim.mode=strict"
HALF = "env.action_scale=0.5"
FINE_TUNE = (HALF, "+sim2sim.source_run=run", "+sim2sim.allow=[env.action_scale]")


def write(file):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(uuid.uuid4().bytes)


def saving(*names):
    """A task function that writes these files into its output folder."""
    return lambda cfg: [write(Path(HydraConfig.get().runtime.output_dir, name)) for name in names]


def scale(path):
    return open_run(path).config["env"]["action_scale"]


@pytest.fixture
def run(project):
    return project.train(task=saving("model_1.pt"))


def test_each_checkpoint_of_a_fine_tune_in_place_leads_to_its_own_job(project, run):
    project.train(*FINE_TUNE, task=saving("model_2.pt"))
    assert project.play(run / "model_1.pt").env.action_scale == 0.25
    assert project.play(run / "model_2.pt").env.action_scale == 0.5
    with pytest.raises(CrossBackendIncompatibleError, match="action_scale"):
        project.play(run / "model_2.pt", "+sim2sim.mode=strict")
    with pytest.raises(Sim2SimError, match=r"env\.action_scale is 0\.5 in \S+ and 0\.25 in .*ambiguous"):
        project.play(run)
    (run / "model_1.pt").unlink()
    assert scale(run) == 0.5


def test_an_overwritten_checkpoint_belongs_to_the_later_job(project, run):
    project.train(*FINE_TUNE, task=saving("model_1.pt"))
    assert scale(run) == scale(run / "model_1.pt") == 0.5


@pytest.mark.slow
@pytest.mark.parametrize("name", ["g1.npz", "walker", "model_3.json"])
def test_overwritten_weights_of_any_name_belong_to_the_later_job(project, name):
    project.train(task=saving(name, "normalizer.pt"))
    run = project.train(*FINE_TUNE, task=saving(name))
    assert (scale(run / name), open_run(run / name).unchecked_origin) == (0.5, None)


def test_a_large_checkpoint_rewritten_with_one_changed_byte_belongs_to_the_later_job(project):
    def save(byte):
        return lambda cfg: Path("run/model.pt").write_bytes(bytes(5000) + byte + bytes(1_000_000))

    project.train(task=save(b"a"))
    assert scale(project.train(HALF, task=save(b"b"))) == 0.5


@pytest.mark.parametrize("more", [[], ["hydra.output_subdir=null"]])
def test_weights_retrained_from_inside_the_run(project, run, monkeypatch, more):
    monkeypatch.chdir(run)
    project.train(HALF, *more, task=saving("model_1.pt", "nn/deep/model_2.pt"))
    assert scale(run) == scale(run / "nn/deep/model_2.pt") == 0.5


def test_a_resumed_run_is_ambiguous_only_if_a_checked_key_changed(project, run):
    project.train("seed=2", task=saving("model_2.pt"))
    assert project.play(run, "+sim2sim.mode=strict").env.action_scale == 0.25
    assert project.play(run / "model_2.pt", "+sim2sim.deny=[seed]").seed == 2
    with pytest.raises(Sim2SimError, match=r"seed is 2 in \S+ and 1 in .*ambiguous"):
        project.play(run, "+sim2sim.deny=[seed]")


def test_no_job_changes_another_jobs_record(project, run):
    first = (run / "run_config.json").read_bytes()
    for overrides in ((), FINE_TUNE):
        project.train(*overrides)
    assert (len(list(run.glob("run_config*"))), (run / "run_config.json").read_bytes()) == (3, first)
    assert (scale(run), open_run(run).unchecked_origin) == (0.25, None)


def test_an_export_is_of_the_job_that_wrote_it_and_leaves_the_folder_as_it_was(project, run):
    project.train(*FINE_TUNE, task=saving("exported/policy.onnx", "play.mp4"))
    assert (scale(run), scale(run / "exported"), scale(run / "exported/policy.onnx")) == (0.25, 0.5, 0.5)


def test_a_folder_stands_for_the_files_that_match_or_for_the_last(project, run):
    project.train(*FINE_TUNE, task=saving("policy.pt"))
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(run)
    assert open_run(run, Loading(files="model_*")).file == run / "run_config.json"
    last = open_run(run, Loading(needs_file=True))
    assert (last.checkpoint, last.file) == (run / "policy.pt", run / "run_config.1.json")


def test_a_frameworks_own_pattern_leaves_out_its_exports(tmp_path):
    with ExperimentTracker(tmp_path, {"action_scale": 1, "sim2sim": {"framework": "isaaclab"}}):
        write(tmp_path / "model_1.pt")
    write(tmp_path / "exported/policy.pt")
    assert open_run(tmp_path).unchecked_origin is None


def test_the_file_that_is_loaded_has_its_own_verdict(project, run):
    write(run / "stats.pt")
    assert "stats.pt" in open_run(run).unchecked_origin
    assert narrowed(open_run(run), run / "model_1.pt").unchecked_origin is None
    project.train(HALF, task=saving("walker"))
    for path in (run, run / "run_config.json"):
        with pytest.raises(Sim2SimError, match=r"walker is of the job in .*run_config\.1\.json.*action_scale"):
            narrowed(open_run(path), run / "walker")


def test_a_named_checkpoint_is_the_only_file_that_is_hashed(project, run, monkeypatch):
    project.train(HALF, task=saving("model_2.pt", "model_3.pt"))
    hashed, whole_hash = set(), files.whole_hash
    monkeypatch.setattr(files, "whole_hash", lambda file: hashed.add(file) or whole_hash(file))
    assert (scale(run / "model_2.pt"), hashed) == (0.5, {run / "model_2.pt"})


def test_a_file_that_changes_but_keeps_its_size_and_time_is_hashed_again(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_SETTLED_NS", -(10**9))
    write(file := tmp_path / "model.pt")
    status, before = file.stat(), files.whole_hash(file)
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        write(file)
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert files.whole_hash(file) != before


def test_only_weights_are_hashed_behind_a_link(tmp_path):
    for name in ("outside/model.pt", "outside/clip.npz", "run/clip.npz"):
        write(tmp_path / name)
    (tmp_path / "run/link").symlink_to("../outside")
    assert files.hashes(tmp_path / "run").keys() == {"clip.npz", "link/model.pt"}


def test_a_copied_run_with_renamed_checkpoints_means_the_same(project, run):
    project.train(HALF, task=saving("model_2.pt"))
    copy = shutil.copytree(run, project.folder / "copy", copy_function=shutil.copyfile)
    os.utime(copy / "model_2.pt", (0, 0))
    (copy / "model_1.pt").rename(copy / "best.pt")
    assert (scale(copy / "best.pt"), scale(copy / "model_2.pt")) == (0.25, 0.5)


def test_a_checkpoint_of_unknown_origin_plays_and_strict_says_which_record_to_name(project, run, capsys):
    project.train(HALF, "+sim2sim.record=false", task=saving("model_1.pt"))
    project.play(run)
    assert "no record shows which job wrote model_1.pt" in capsys.readouterr().err
    with pytest.raises(Sim2SimError, match=r"(?s)which job wrote model_1\.pt.*name\s+run/run_config\.json"):
        project.play(run, STRICT)
    project.play(run / "run_config.json", STRICT)


def test_a_killed_job_plays_but_vouches_for_nothing(project, killed):
    run = killed(project, task=saving("model_1.pt"))
    assert project.play(run).env.action_scale == 0.25
    with pytest.raises(Sim2SimError, match="still running, or was killed"):
        project.play(run / "model_1.pt", STRICT)
    project.play(run / "run_config.json", STRICT)

    project.train(HALF, task=saving("model_2.pt", "model_3.pt"))
    assert scale(run / "model_1.pt") == 0.25
    with pytest.raises(Sim2SimError, match=r"model_2.*ambiguous.*\n.*run_config.json\n.*run_config.1.json"):
        open_run(run / "model_2.pt")
    named = [open_run(run / name) for name in ("run_config.json", "run_config.1.json")]
    assert [(each.checkpoint.name, each.unchecked_origin) for each in named] == [
        ("model_1.pt", None),
        ("model_3.pt", None),
    ]


@pytest.mark.parametrize(
    "configs",
    [
        ({"action_scale": 1}, {"action_scale": 2}),
        ({"action_scale": 1}, {"action_scale": "${oc.env:HOME}"}),
        ({"action_scale": 1, "task_name": "walk"}, {"action_scale": 1, "task_name": "hop"}),
        ({"commands": {"ranges": {"lin_vel_x": [-1, 1]}}}, {"commands": {"ranges": {"lin_vel_x": [0, 1]}}}),
    ],
    ids=["value", "withheld", "task", "narrower"],
)
def test_two_trainings_at_once_need_both_the_record_and_the_checkpoint(tmp_path, configs):
    with ExperimentTracker(tmp_path, {"env": configs[0]}), ExperimentTracker(tmp_path, {"env": configs[1]}):
        write(tmp_path / "a.pt")
        write(tmp_path / "b.pt")
    with pytest.raises(Sim2SimError, match=r"could have written .*a\.pt.*ambiguous\. Name the record"):
        open_run(tmp_path / "a.pt")
    named = open_run(tmp_path / "run_config.json")
    assert (named.checkpoint, "Give the app its checkpoint" in named.unchecked_origin) == (None, True)
    assert narrowed(named, tmp_path / "a.pt").unchecked_origin is None


def test_a_job_that_exits_has_an_end(project):
    with pytest.raises(SystemExit):
        project.train(task=lambda cfg: (saving("model_1.pt")(cfg), sys.exit(130)))
    assert open_run("run/model_1.pt").unchecked_origin is None


OLD_RUNS = {
    "params/env.yaml": "action_scale: 0.1",
    "config.yaml": "env: {action_scale: 0.1}",
    ".hydra/config.yaml": "env: {action_scale: 0.1}",
    "run_config.json": '{"run": {}, "config": {"env": {"action_scale": 0.1}}, "contract_snapshot": {}}',
}


@pytest.mark.parametrize("name", OLD_RUNS)
def test_a_config_that_no_job_of_ours_recorded_has_no_start_and_no_end(project, name):
    project.write(f"../run/{name}", OLD_RUNS[name])
    write(project.folder / "run/model_1.pt")
    run = project.train(HALF)
    assert scale(run) == scale(run / "model_1.pt") == 0.1
    assert "no record shows which job wrote model_1.pt" in open_run(run).unchecked_origin
    project.train(HALF, task=saving("model_2.pt"))
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(run / "model_2.pt")
    assert open_run(run / "run_config.2.json").checkpoint == run / "model_2.pt"
    assert open_run(open_run(run / "model_1.pt").file).checkpoint == run / "model_1.pt"


def test_a_config_that_a_recorded_job_saved_is_no_other_job(project):
    def task(cfg):
        project.write("../run/params/env.yaml", "action_scale: 9")
        write(Path("run/model_1.pt"))

    assert (scale(project.train(task=task)), open_run("run").unchecked_origin) == (0.25, None)


def test_a_bare_checkpoint_gets_no_config_from_a_job_that_found_it(project):
    write(project.folder / "run/pretrained.pt")
    run = project.train()
    assert open_run(run).file is None
    project.train(HALF, task=saving("model_1.pt"))
    assert open_run(run / "pretrained.pt").file is None
    assert scale(run) == 0.5


def test_an_output_folder_named_dot_hydra_records_the_run_around_it(project):
    run = project.folder / "run"
    project.train(name="run/.hydra", task=lambda cfg: write(run / "model_1.pt"))
    for path in (run, run / "model_1.pt", run / ".hydra", run / ".hydra/run_config.json"):
        assert (open_run(path).folder, open_run(path).format, open_run(path).unchecked_origin) == (run, 3, None)


def test_an_app_with_no_layers_is_recorded_when_it_retrains_a_recorded_run(project):
    shutil.rmtree(project.conf / "task")
    project.write("task/ant.yaml", "# @package _global_\nenv: {action_scale: 0.25}")
    project.train("task=ant", "+sim2sim.record=true", task=saving("model_1.pt"))
    assert scale(project.train("task=ant", HALF, task=saving("model_1.pt"))) == 0.5


def test_a_named_record_comes_with_its_own_jobs_checkpoint(project, run):
    assert open_run(run / "run_config.json").checkpoint is None
    project.train(HALF, task=saving("model_2.pt"))
    assert open_run(run / "run_config.json").checkpoint == run / "model_1.pt"
    assert open_run(run / "run_config.1.json").checkpoint == run / "model_2.pt"
    (run / "model_1.pt").unlink()
    with pytest.raises(Sim2SimError, match="jobs with other configs may have written"):
        project.play(run / "run_config.json", "+sim2sim.mode=strict")


def test_two_format_1_records_cannot_tell_whose_a_checkpoint_is(tmp_path):
    for name, value in {"run_config.json": 0.25, "run_config.1.json": 0.5}.items():
        (tmp_path / name).write_text(json.dumps({"format": 1, "contract_snapshot": {"env.action_scale": value}}))
    write(tmp_path / "model_1.pt")
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(tmp_path / "model_1.pt")
    assert scale(tmp_path / "run_config.json") == 0.25
