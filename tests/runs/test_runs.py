"""Finding and reading runs: ours, other frameworks', and damaged ones."""

import http
import json
import math
from collections import OrderedDict
from pathlib import PurePosixPath

import pytest
import yaml

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.runs import open_run

SIDECAR = '{\n"config": {"name": "größe"},\n"contract_snapshot": {"action_scale": Infinity}\n}'


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


@pytest.mark.parametrize("text", [SIDECAR, "\ufeff" + SIDECAR, SIDECAR.replace("\n", "\r\n")])
def test_a_sidecar_as_people_save_it(tmp_path, text):
    assert open_run(save(tmp_path, {"run_config.json": text})).config == {"name": "größe", "action_scale": math.inf}


LAUGHS = "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
ECHOES = "a0: [1]\n" + "".join(f"a{n + 1}: {[f'${{a{n}}}'] * 9}\n" for n in range(12))
BAD_FILES = {
    "truncated": ("run_config.json", SIDECAR[:30], "truncated"),
    "empty": ("run_config.json", "", "empty"),
    "list": ("run_config.json", "[]", "mapping"),
    "utf-16": ("run_config.json", SIDECAR.encode("utf-16"), "UTF-8"),
    "newer": ("run_config.json", '{"format": 4}', "Upgrade"),
    "bad section": ("run_config.json", '{"contract_snapshot": []}', "damaged.*contract_snapshot"),
    "bad level": ("run_config.json", '{"config": {"a": 1}, "levels": {"a": 4}}', "damaged.*levels"),
    "bad checkpoints": ("run_config.json", '{"checkpoints": {"found": {"a.pt": []}}}', "damaged.*found"),
    "bad files": ("run_config.json", '{"files": {"ended": true}}', "damaged.*before"),
    "long yaml": ("config.yaml", "a: [" + "1," * 400_000 + "]", "limit of 100,000 values. Compare a copy"),
    "long json": ("config.json", json.dumps({"a": [1] * 100_001}), "limit of 100,000 values"),
    "deep": ("run_config.json", '{"a":' * 101 + "1" + "}" * 101, "deeper than 100"),
    "very deep": ("run_config.json", "[" * 100_000, "deeper than 100"),
    "bad yaml": ("config.yaml", "a: [1", "line 2"),
    "deep yaml": ("config.yaml", "a: " + "[" * 101 + "]" * 101, "deeper than 100"),
    "aliases": ("config.yaml", LAUGHS, "aliases expand"),
    "references": ("config.yaml", ECHOES, "references expand"),
    "an app's config": ("config.yaml", "defaults: [{task: walk}]", "not a run's"),
    "w&b only": ("files/config.yaml", "_wandb: {value: {}}\nwandb_version: 1", "only W&B's own keys"),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", BAD_FILES)
def test_a_bad_file_is_named_with_its_cause(tmp_path, case):
    name, content, cause = BAD_FILES[case]
    with pytest.raises(Sim2SimError, match=f"{name}.*{cause}"):
        open_run(save(tmp_path, {name: content}))


def test_a_sidecar_over_the_limit_is_not_read(tmp_path):
    with (tmp_path / "run_config.json").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(Sim2SimError, match="50 MB"):
        open_run(tmp_path)


def test_a_missing_path_and_a_folder_of_runs_are_errors(tmp_path):
    with pytest.raises(Sim2SimError, match="nope does not exist"):
        open_run(tmp_path / "nope")
    save(tmp_path, {"day/a/run_config.json": SIDECAR, "day/b/.hydra/config.yaml": "a: 1"})
    with pytest.raises(Sim2SimError, match=r"folder of runs. Pick one:\n.*day/a\n.*day/b"):
        open_run(tmp_path)


@pytest.mark.parametrize(
    "inside", ["", "run_config.json", "model.pt", "checkpoints", "checkpoints/9/model.pt", "a/b/c/d/e/net.w"]
)
def test_any_path_inside_a_run_finds_it(tmp_path, inside):
    save(
        tmp_path,
        {"run_config.json": SIDECAR, "model.pt": b"\x80", "checkpoints/9/model.pt": b"", "a/b/c/d/e/net.w": ""},
    )
    assert open_run(tmp_path / inside).file == tmp_path / "run_config.json"


def test_a_linked_checkpoint_means_the_run_that_it_is_in(tmp_path):
    save(tmp_path, {"run/run_config.json": SIDECAR, "run/model.pt": b""})
    (tmp_path / "latest.pt").symlink_to("run/model.pt")
    assert open_run(tmp_path / "latest.pt").folder == tmp_path / "run"


def test_a_checkpoint_linked_into_a_store_means_the_folder_of_the_link(tmp_path):
    save(tmp_path, {"run/run_config.json": SIDECAR, "store/blobs/4f2a": b""})
    (tmp_path / "run/model.pt").symlink_to("../store/blobs/4f2a")
    assert open_run(tmp_path / "run/model.pt").file == tmp_path / "run/run_config.json"


def test_the_latest_job_of_a_working_folder_is_not_taken_for_the_run(tmp_path):
    runtime = f"hydra: {{runtime: {{cwd: {tmp_path}, output_dir: {tmp_path}}}}}"
    save(tmp_path, {".hydra/config.yaml": "action_scale: 9", ".hydra/hydra.yaml": runtime, "run/model.pt": b""})
    assert open_run(tmp_path / "run/model.pt").file is None


def test_a_job_that_played_a_run_in_place_does_not_replace_its_config(tmp_path):
    save(
        tmp_path, {"config.yaml": "action_scale: 1", ".hydra/config.yaml": "action_scale: 9\nsim2sim: {source_run: .}"}
    )
    assert open_run(tmp_path).config == {"action_scale": 1}


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({"config.yaml": "env: {action_scale: '${env.gain}', gain: 25e-2}", "nn/last.pth": ""}, "nn/last.pth"),
        ({".hydra/config.yaml": "env: {action_scale: 0.25, gain: 0.25}"}, ""),
        ({"params/env.yaml": "action_scale: 0.25\ngain: 0.25", "model_9.pt": ""}, "model_9.pt"),
        ({"files/config.yaml": "_wandb: {value: 1}\nenv: {desc: null, value: {action_scale: 0.25, gain: 0.25}}"}, ""),
        ({"config.yaml": "env.action_scale: {value: 0.25}\nenv.gain: {value: 0.25}"}, "config.yaml"),
    ],
)
def test_other_frameworks_runs(tmp_path, files, path):
    assert open_run(save(tmp_path, files) / path).config == {"env": {"action_scale": 0.25, "gain": 0.25}}


def test_python_tags_are_read_as_data_and_run_nothing(tmp_path):
    env = f"""
        size: !!python/tuple [1, 2]
        ids: !!python/object/apply:builtins.slice [null, 3, null]
        func: !!python/name:os.system ''
        trap: !!python/object/apply:os.mkdir ['{tmp_path}/ran']
    """
    config = open_run(save(tmp_path, {"params/env.yaml": env, "params/agent.yaml": "seed: 1"})).config
    assert config["env"] == {
        "size": [1, 2],
        "ids": "slice(None,3,None)",
        "func": "os.system",
        "trap": f"{tmp_path}/ran",
    }
    assert config["agent"] == {"seed": 1}
    assert not (tmp_path / "ran").exists()


def test_tags_read_as_the_plain_values_that_they_stand_for(tmp_path):
    numpy = pytest.importorskip("numpy")
    objects = [
        slice(None),
        http.HTTPStatus.OK,
        PurePosixPath("/a/b.xml"),
        OrderedDict(z=1, a=2),
        {3},
        numpy.float32(0.5),
    ]
    config = open_run(save(tmp_path, {"config.yaml": yaml.dump({"objects": objects})})).config
    assert config["objects"] == ["slice(None,None,None)", 200, "/a/b.xml", {"z": 1, "a": 2}, [3], 0.5]
