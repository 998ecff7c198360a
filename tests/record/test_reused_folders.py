"""A run's record describes the job that wrote its checkpoints, whatever else ran in its folder."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from hydra.core.hydra_config import HydraConfig

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError
from hydra_sim2sim.runs import open_run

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


@pytest.fixture
def background(project):
    """A job in another process. It saves each name that it is sent, and is killed when the block ends."""
    loop = "for name in __import__('sys').stdin: Path('run', name.strip()).write_text(name); print('saved', flush=True)"
    project.edit("../app.py", 'print("TASK RAN")', loop)

    @contextlib.contextmanager
    def start(*overrides):
        command = [sys.executable, "app.py", "task=walk/mujoco", "hydra.run.dir=run", *overrides]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:

            def save(name):
                print(name, file=job.stdin, flush=True)
                assert job.stdout.readline() == "saved\n"

            try:
                yield save
            finally:
                job.kill()

    return start


def test_each_checkpoint_of_a_fine_tune_in_place_leads_to_its_own_job(project, run):
    project.train(*FINE_TUNE, task=saving("model_2.pt"))
    assert project.play(run / "model_1.pt").env.action_scale == 0.25
    assert project.play(run / "model_2.pt").env.action_scale == 0.5
    with pytest.raises(CrossBackendIncompatibleError, match="action_scale"):
        project.play(run / "model_2.pt", "+sim2sim.mode=strict")
    with pytest.raises(Sim2SimError, match=r"env\.action_scale is 0\.5 in one and 0\.25 in another.*ambiguous"):
        project.play(run)
    (run / "model_1.pt").unlink()
    assert scale(run) == 0.5


def test_an_overwritten_checkpoint_belongs_to_the_later_job(project, run):
    project.train(*FINE_TUNE, task=saving("model_1.pt"))
    assert scale(run) == scale(run / "model_1.pt") == 0.5


@pytest.mark.parametrize("beside", [(), ("normalizer.pt",)])
@pytest.mark.parametrize("name", ["g1_locomotion.pt", "motion.pt", "td3_g1.zip", "g1.npz", "motion_tracker.bin"])
def test_overwritten_weights_of_any_name_belong_to_the_later_job(project, name, beside):
    project.train(task=saving(name, *beside))
    run = project.train(*FINE_TUNE, task=saving(name))
    assert (scale(run / name), open_run(run / name).warnings) == (0.5, ())
    if not beside:
        with pytest.raises(Sim2SimError, match=r"action_scale"):
            project.play(run, "+sim2sim.mode=strict")


def test_a_named_file_that_no_record_lists_is_never_taken_on_trust(project, run, background):
    project.train(*FINE_TUNE, task=saving("g1.npz"))
    assert "no recorded job wrote g1.npz" in open_run(run / "g1.npz").warnings[0]
    with background(*FINE_TUNE) as save:
        save("h1.npz")
    assert scale(run / "h1.npz") == 0.5


@pytest.mark.parametrize("weights", ["model_1.pt", "model.zip"])
def test_a_play_jobs_data_does_not_make_the_folder_ambiguous(project, weights):
    run = project.train(task=saving(weights))
    data = ["state_log.npz", "rollout.pkl", *(["policy_outputs.npz"] if weights.endswith(".pt") else [])]
    for _ in range(2):
        project.train(*FINE_TUNE, task=saving(*data))
        assert (scale(run), open_run(run).warnings) == (0.25, ())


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
    with pytest.raises(Sim2SimError, match=r"seed is 2 in one and 1 in another.*ambiguous"):
        project.play(run, "+sim2sim.deny=[seed]")


def test_a_run_resumed_with_the_same_config_keeps_one_sidecar(project, run):
    project.train(task=saving("model_2.pt"))
    assert [file.name for file in run.glob("run_config*")] == ["run_config.json"]
    assert list(json.loads((run / "run_config.json").read_text())["checkpoints"]["written"]) == [
        "model_1.pt",
        "model_2.pt",
    ]


EXPORTS = ("policy.onnx", "policy.pt", "exported/policy.pt")


@pytest.mark.parametrize("overrides", [("env.ctrl_dt=0.01",), ("env.ctrl_dt=0.01", "+sim2sim.source_run=run"), ()])
def test_a_play_job_that_writes_only_exports_and_videos_leaves_the_run_as_it_was(project, run, overrides):
    before = open_run(run)
    for _ in range(2):
        project.train(*overrides, task=saving(*EXPORTS, "play.mp4"))
    assert [file.name for file in run.glob("run_config*")] == ["run_config.json"]
    assert open_run(run) == before
    assert (open_run(run / EXPORTS[2]).config, open_run(run / EXPORTS[2]).warnings) == (before.config, ())


@pytest.mark.parametrize("overrides", [(HALF,), FINE_TUNE])
def test_an_export_of_a_job_that_could_not_play_the_run_leads_to_that_job(project, overrides):
    project.train(task=saving("model_1.pt", "policy.pt"))
    run = project.train(*overrides, task=saving(*EXPORTS))
    assert (scale(run), open_run(run).warnings) == (0.25, ())
    for name in (*EXPORTS, "exported"):
        assert scale(run / name) == 0.5
        assert "may have exported another job's weights" in open_run(run / name).warnings[0]


def test_an_export_that_a_killed_fine_tune_may_have_written_leads_to_it(project, run, background):
    with background(*FINE_TUNE) as save:
        save("policy.pt")
    assert scale(run / "policy.pt") == 0.5


def test_a_copied_run_with_renamed_checkpoints_means_the_same(project, run):
    project.train(HALF, task=saving("model_2.pt"))
    copy = shutil.copytree(run, project.folder / "copy", copy_function=shutil.copyfile)
    os.utime(copy / "model_2.pt", (0, 0))
    (copy / "model_1.pt").rename(copy / "best.pt")
    assert (scale(copy / "best.pt"), scale(copy / "model_2.pt")) == (0.25, 0.5)


def test_a_checkpoint_that_no_recorded_job_wrote_is_doubted(project, run, capsys):
    project.train(HALF, "+sim2sim.record=false", task=saving("model_1.pt"))
    project.play(run)
    assert "no recorded job wrote model_1.pt" in capsys.readouterr().err
    with pytest.raises(Sim2SimError, match=r"no recorded job wrote model_1\.pt"):
        project.play(run, "+sim2sim.mode=strict")
    project.play(run / "run_config.json", "+sim2sim.mode=strict")


def test_killed_jobs_leave_usable_records(project, background):
    run = project.folder / "run"
    with background() as save:
        save("model_1.pt")
    with background("env.action_scale=9") as save:
        save("notes.txt")
    assert scale(run) == 0.25
    with background(*FINE_TUNE) as save:
        save("model_2.pt")
    assert (scale(run / "model_1.pt"), scale(run / "model_2.pt")) == (0.25, 0.5)


def test_playing_in_place_during_training_claims_none_of_its_checkpoints(project, background):
    run = project.folder / "run"
    with background() as save:
        save("model_1.pt")
        project.train("+sim2sim.source_run=run", "env.ctrl_dt=0.01", task=lambda cfg: save("model_2.pt"))
        project.train("seed=2", task=lambda cfg: save("model_3.pt"))
        for path in (run, run / "model_2.pt", run / "model_3.pt"):
            assert (open_run(path).config["env"]["ctrl_dt"], open_run(path).config["seed"]) == (0.02, 1)
        project.train(HALF, task=lambda cfg: save("model_4.pt"))
        with pytest.raises(Sim2SimError, match=r"could have written .*model_4.*ambiguous\. Name the record"):
            open_run(run / "model_4.pt")


def test_an_evaluation_with_no_flag_claims_no_checkpoint_of_the_training_beside_it(project, background):
    run = project.folder / "run"
    with background() as save:
        save("notes.txt")
        project.train("env.ctrl_dt=0.01", task=lambda cfg: save("model_1.pt"))
    for path in (run, run / "model_1.pt"):
        assert project.play(path, "+sim2sim.mode=strict").env.ctrl_dt == 0.02


def test_a_fine_tune_keeps_its_claim_beside_a_viewer_that_started_first(project, run, background):
    with background("seed=2") as save:
        save("notes.txt")
        project.train("env.ctrl_dt=0.01", task=saving("model_2.pt"))
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(run / "model_2.pt")


def test_a_job_that_exits_still_notes_its_checkpoints(project):
    with pytest.raises(SystemExit):
        project.train(task=lambda cfg: (saving("model_1.pt")(cfg), sys.exit(130)))
    notes = json.loads((project.folder / "run/run_config.json").read_text())["checkpoints"]
    assert (notes["ended"], list(notes["written"])) == (True, ["model_1.pt"])


OLD_RUNS = {
    "params/env.yaml": "action_scale: 0.1",
    "config.yaml": "env: {action_scale: 0.1}",
    ".hydra/config.yaml": "env: {action_scale: 0.1}",
    "run_config.json": '{"run": {}, "config": {"env": {"action_scale": 0.1}}, "contract_snapshot": {}}',
}


@pytest.mark.parametrize("name", OLD_RUNS)
def test_a_job_in_an_old_run_outranks_its_config_only_for_new_checkpoints(project, name):
    project.write(f"../run/{name}", OLD_RUNS[name])
    write(project.folder / "run/model_1.pt")
    run = project.train(HALF, task=lambda cfg: [scale("run") == 0.1 or pytest.fail("outranked while it runs")])
    assert scale(run) == scale(run / "model_1.pt") == 0.1
    assert [file.name for file in run.glob("run_config*")] == [name] * (name == "run_config.json")
    project.train(HALF, task=saving("model_2.pt"))
    assert (scale(run / "model_1.pt"), scale(run / "model_2.pt")) == (0.1, 0.5)
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(run)


@pytest.mark.parametrize("name", sorted(OLD_RUNS.keys() - {".hydra/config.yaml"}))
def test_an_old_run_with_no_checkpoint_keeps_its_config_too(project, name):
    project.write(f"../run/{name}", OLD_RUNS[name])
    assert scale(project.train(HALF)) == 0.1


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
        assert (open_run(path).folder, open_run(path).format, open_run(path).warnings) == (run, 2, ())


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
    with pytest.raises(Sim2SimError, match="other jobs wrote the checkpoints"):
        project.play(run / "run_config.json", "+sim2sim.mode=strict")


def test_two_format_1_records_cannot_tell_whose_a_checkpoint_is(tmp_path):
    for name, value in {"run_config.json": 0.25, "run_config.1.json": 0.5}.items():
        (tmp_path / name).write_text(json.dumps({"format": 1, "contract_snapshot": {"env.action_scale": value}}))
    write(tmp_path / "model_1.pt")
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(tmp_path / "model_1.pt")
    assert scale(tmp_path / "run_config.json") == 0.25
