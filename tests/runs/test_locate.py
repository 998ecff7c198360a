"""Which saved config a path leads to."""

import json

import pytest
import yaml

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.runs import checkpoint_files, open_run

ENV = "action_scale: {}\ndecimation: 4\nscene: {{}}\nsim: {{}}"
SAVED = {
    "run_config.json": '{"format": 1, "config": {"env": {"action_scale": 0.2}}}',
    "params/env.yaml": ENV.format(0.2),
    ".hydra/config.yaml": "env: {action_scale: 0.2}",
    "config.yaml": "env: {action_scale: 0.2}",
}


@pytest.fixture
def save(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return tmp_path

    return write


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize(
    "checkpoint", ["model.pt", "nn/last.pth", "a/b/c/d/e/model.zip", "checkpoints/9/manifest.ocdbt"]
)
def test_a_checkpoint_at_any_depth_finds_its_run(save, name, checkpoint):
    folder = save({f"run/{name}": SAVED[name], f"run/{checkpoint}": ""}) / "run"
    run = open_run(folder / checkpoint)
    assert (run.folder, run.file, run.checkpoint) == (folder, folder / name, folder / checkpoint)
    assert open_run((folder / checkpoint).parent).file == folder / name


@pytest.mark.parametrize("above", SAVED)
@pytest.mark.parametrize("own", ["env.yaml", "params/env.yaml", "cfg/env.yaml"])
def test_a_subfolders_own_config_comes_before_its_runs(save, above, own):
    folder = save({above: SAVED[above], f"robot/{own}": ENV.format(0.9), "robot/policy.onnx": ""})
    for path in ("robot", "robot/policy.onnx", f"robot/{own}"):
        assert open_run(folder / path).config["env"]["action_scale"] == 0.9


@pytest.mark.parametrize("path", ["app.py", "empty", "videos", "run/videos", "run/train.log", "notes"])
def test_what_is_neither_a_checkpoint_nor_a_config_is_an_error(save, path):
    files = dict.fromkeys(["app.py", "videos/a.mp4", "run/videos/a.mp4", "run/train.log", "notes"], "")
    folder = save({**files, "run/params/env.yaml": ENV.format(1)})
    (folder / "empty").mkdir()
    with pytest.raises(Sim2SimError, match=rf"{path} is not (a run|named like a checkpoint).*Give a run folder"):
        open_run(folder / path)


@pytest.mark.parametrize(
    "bystanders",
    [
        {},
        {"config.yaml": "defaults: [{task: walk}]\naction_scale: 1"},
        {"config.yaml": "theme: dark"},
        {"config.yaml": "action_scale: 1", "pyproject.toml": ""},
        {"a/b/env.yaml": "name: robots\ndependencies: [python]"},
        {"a/b/config.json": '{"vocab_size": 9}'},
        {"params/env.yaml": ENV.format(1), "a/.git/HEAD": ""},
    ],
    ids=str,
)
def test_a_bare_checkpoint_takes_no_unrelated_file_for_its_config(save, bystanders):
    folder = save({**bystanders, "a/b/model_100.pt": ""})
    assert open_run(folder / "a/b/model_100.pt").file is open_run(folder / "a/b").file is None


@pytest.mark.parametrize("path", ["", "checkpoints", "checkpoints/config.json", "checkpoints/100"])
def test_playgrounds_config_lies_among_its_checkpoints(save, path):
    folder = save({"checkpoints/config.json": '{"action_scale": 0.5}', "checkpoints/100/manifest.ocdbt": ""})
    assert (open_run(folder / path).folder, open_run(folder / path).config) == (folder, {"action_scale": 0.5})


def test_a_later_jobs_hydra_folder_does_not_outrank_the_apps_own_config(save):
    folder = save({"config.yaml": "action_scale: 1\nseed: 1", ".hydra/config.yaml": "action_scale: 9\nseed: 1"})
    assert open_run(folder).config["action_scale"] == 1
    assert open_run(save({"config.yaml": "layers: 3"})).saved_by == "Hydra"


@pytest.mark.parametrize("name", ["a.yaml", "b.yml", "c.json", "policy.json"])
def test_any_named_file_is_read(save, name):
    assert open_run(save({name: '{"gain": 2}'}) / name).config == {"gain": 2}


def test_a_renamed_env_yaml_lines_up_with_its_run(save):
    folder = save({"env_old.yaml": ENV.format(1), "params/env.yaml": ENV.format(1)})
    assert open_run(folder / "env_old.yaml").config == open_run(folder).config


def test_only_a_writer_that_sorts_loses_the_order(save):
    config = {"seed": 1, "env": {"terms": {"gyro": 1, "gravity": 2}, "gains": {10: 1, 9: 2}}}
    files = {
        "a.yaml": yaml.dump(config),
        "b.json": json.dumps(config, sort_keys=True),
        "c.yaml": yaml.dump(config, sort_keys=False),
        ".hydra/config.yaml": yaml.dump(config),
    }
    assert [open_run(save(files) / name).keeps_order for name in files] == [False, False, True, True]


def test_only_hydras_and_unilabs_runs_predate_recording(save):
    folder = save({f"{place}/{name}": text for place, (name, text) in enumerate(SAVED.items())})
    assert [open_run(folder / place).predates_recording for place in "0123"] == [True, False, True, False]


def test_checkpoints_are_listed_in_order_by_suffix_or_by_pattern(save):
    others = ["policy.onnx", "model_3.txt", "exported/policy.onnx", "eval/run_config.json", "eval/a.pt", "wandb/a.pt"]
    checkpoints = ["walker.npz", "model_9.pt", "model_10.pt", "nn/last.pth.tar"]
    folder = save(dict.fromkeys([*checkpoints, *others], ""))
    assert checkpoint_files(folder) == checkpoint_files(folder, "agent_*") == [folder / name for name in checkpoints]
    assert checkpoint_files(folder, "model_*") == [folder / "model_9.pt", folder / "model_10.pt"]
    assert checkpoint_files(folder / "exported") == [folder / "exported/policy.onnx"]


def test_a_linked_checkpoint_folder_is_listed(save):
    folder = save({"scratch/model_1.pt": "", "run/train.log": ""})
    (folder / "run/checkpoints").symlink_to("../scratch")
    (folder / "run/again").symlink_to(".")
    assert checkpoint_files(folder / "run") == [folder / "run/checkpoints/model_1.pt"]


@pytest.mark.parametrize("name", ["g1_locomotion.pt", "td3_g1.zip", "g1.npz"])
def test_a_bare_checkpoint_of_any_name_is_an_old_run(save, name):
    run = open_run(save({name: ""}) / name)
    assert (run.file, run.checkpoint.name) == (None, name)


def test_lesser_files_beside_a_hydra_folder_do_not_matter(save):
    lesser = {"wandb/files/config.yaml": "_wandb: {value: {}}", "config.json": "[]", "checkpoints/last.ckpt": ""}
    folder = save({".hydra/config.yaml": "action_scale: 1", **lesser})
    assert open_run(folder / "checkpoints/last.ckpt").saved_by == "Hydra"


def test_a_config_folder_beside_code_is_the_apps(save):
    folder = save({"config/config.yaml": "action_scale: 1", "play.py": "", "model.pt": ""})
    assert open_run(folder / "model.pt").file is None
