import hashlib
import json

import pytest
from omegaconf import OmegaConf

from hydra_sim2sim import CrossBackendIncompatibleError, ExperimentTracker, resolve_sim2sim_config
from hydra_sim2sim.contract.compare import same
from hydra_sim2sim.diff.cli import main as diff
from hydra_sim2sim.runs import open_run

BASE = "task/walk/base.yaml"
GRAVITY = "{func: robot.obs.gravity}"


@pytest.fixture
def vault():
    """A resolver that reads `vault["x"]`."""
    store = {"x": "hunter2"}
    OmegaConf.register_new_resolver("vault", store.get, replace=True)
    yield store
    OmegaConf.clear_resolver("vault")


def protect(project, expression):
    project.edit(BASE, GRAVITY, f"{{func: robot.obs.gravity, key: '{expression}'}}")


def saved(run):
    """The parts of a sidecar that come from the config."""
    document = json.loads((run / "run_config.json").read_text())
    return json.dumps([document["config"], document["contract_snapshot"]])


@pytest.mark.parametrize(
    ("expression", "secret", "other"),
    [
        ("${oc.env:X}", "hunter2", "other"),
        ("${oc.env:X}", "0042", "0043"),
        ("${oc.decode:${oc.env:X}}", "4711", "4712"),
        ("${oc.decode:${oc.env:PIN}}", "471", "472"),
        ("${vault:x}", "hunter2", "other"),
        ("user:${vault:x}", "hunter2", "other"),
    ],
)
def test_a_protected_secret_is_hidden_and_still_compared(project, monkeypatch, vault, expression, secret, other):
    def set_to(value):
        vault["x"] = value
        monkeypatch.setenv("X", value)
        monkeypatch.setenv("PIN", value)

    protect(project, expression)
    set_to(secret)
    run = project.train()
    assert secret not in saved(run)
    assert hashlib.sha256(secret.encode()).hexdigest()[:4] not in saved(run)
    project.play(run, "+sim2sim.mode=strict")
    assert diff([str(run), str(project.train(name="again"))]) == 0
    set_to(other)
    for mode in ("guard", "restore"):
        with pytest.raises(CrossBackendIncompatibleError, match=r"gravity\.key"):
            project.play(run, f"+sim2sim.mode={mode}")


def test_trying_every_pin_against_many_sidecars_leaves_many_candidates(tmp_path):
    marks = set()
    for name in "abc":
        ExperimentTracker(tmp_path / name, {"env": {"observations": {"pin": 4711}}}).start()
        marks.add(open_run(tmp_path / name).config["env"]["observations"]["pin"])
    candidates = [pin for pin in range(10_000) if all(same(mark, pin) for mark in marks)]
    assert 4711 in candidates
    assert len(candidates) > 20


def test_a_call_outside_the_contract_is_saved_as_its_text(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    project.append("config.yaml", "token: ${oc.env:TOKEN}\nurl: https://${token}@example.org")
    protect(project, "${token}")
    run = project.train()
    assert "hunter2" not in saved(run)
    assert json.loads(saved(run))[0]["token"] == "${oc.env:TOKEN}"
    project.play(run, "+sim2sim.mode=strict")


def test_a_secret_stays_out_after_the_app_resolves_its_config(project, monkeypatch):
    def task(cfg):
        OmegaConf.resolve(cfg)
        ExperimentTracker("logs", cfg).start()

    monkeypatch.setenv("TOKEN", "hunter2")
    monkeypatch.setenv("DOOR", "471147")
    project.append("config.yaml", "token: ${oc.env:TOKEN}\ndoor: ${oc.decode:${oc.env:DOOR}}")
    protect(project, "${oc.select:token}")
    for run in (project.train(task=task), project.folder / "logs"):
        assert "hunter2" not in saved(run)
        assert "471147" not in saved(run)
        project.play(run, "+sim2sim.mode=strict")


@pytest.mark.parametrize(
    "extra",
    [
        {"api_key": "hunter2"},
        {"wandb": {"key": "hunter2"}},
        {"hfToken": "hunter2"},
        {"api_keys": {"wandb": "hunter2"}, "hf_tokens": ["hunter2x"], "WANDB_API_KEY_2": "hunter2y"},
        {"db": {"password": 4711}},
        {"secrets": {"slack": ["hunter2"]}},
        {"token": "${oc.env:UNSET,hunter2}"},
        {"wb": "${oc.env:WANDB_API_KEY,hunter2}"},
        {"password": "4711", "login": "me:${password}", "copy": "${login}"},
        {"token": "hunter2", "header": "Bearer hunter2"},
        {"tracking_uri": "https://me:hunter2@example.org"},
        {"command": "upload --token=hunter2"},
        {"env": {"action_scale": 1, "robot": {"password": "hunter2"}}},
    ],
    ids=str,
)
def test_a_literal_secret_is_hidden_and_raises_no_alarm(tmp_path, caplog, extra):
    cfg = {"env": {"action_scale": 1}, **extra}
    ExperimentTracker(tmp_path, cfg).start()
    assert "hunter2" not in saved(tmp_path)
    assert "4711" not in saved(tmp_path)
    assert OmegaConf.to_container(resolve_sim2sim_config(tmp_path, cfg, mode="strict")) == cfg
    assert "warning" not in caplog.text.lower()


def test_a_password_that_is_a_plain_word_hides_only_its_copies(tmp_path):
    kept = {"task_name": "unitree", "env": {"action_scale": 1, "model_file": "unitree/g1/scene.xml"}}
    cfg = {**kept, "robot": {"password": "unitree"}, "login": "sshpass -p unitree ssh g1"}
    ExperimentTracker(tmp_path, cfg).start()
    assert open_run(tmp_path).config == {**kept, "robot": {"password": "${hidden:}"}, "login": "${hidden:}"}
    with pytest.raises(CrossBackendIncompatibleError, match="task_name"):
        resolve_sim2sim_config(tmp_path, {**cfg, "task_name": "go2_jump"}, mode="strict")


def test_settings_with_a_secrets_name_or_source_are_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("WIDTH", "512")
    plain = {"pad_token": "<pad>", "num_tokens": 4096, "obs_key": "state", "pin_memory": True, "token_dim": 64}
    network = {"hidden_dims": ["${oc.decode:${oc.env:WIDTH}}"], "activation": "${oc.env:UNSET,elu}"}
    ExperimentTracker(tmp_path, {**plain, "policy": network}).start()
    assert open_run(tmp_path).config == {**plain, "policy": {"hidden_dims": [512], "activation": "elu"}}


def test_a_hidden_path_is_compared_by_its_file_name(tmp_path, monkeypatch):
    cfg = {"env": {"observations": {"clip": "${oc.env:DATA}/walk.npz"}}}
    monkeypatch.setenv("DATA", "/home/ada")
    ExperimentTracker(tmp_path, cfg).start()
    assert "ada" not in saved(tmp_path)
    monkeypatch.setenv("DATA", "/data")
    resolve_sim2sim_config(tmp_path, cfg, mode="strict")


def test_a_format_1_hash_still_compares(tmp_path):
    whole = f"${{sha256:{hashlib.sha256(b'hunter2').hexdigest()}}}"
    document = {"format": 1, "config": {"activation": whole}, "contract_snapshot": {"activation": whole}}
    (tmp_path / "run_config.json").write_text(json.dumps(document))
    resolve_sim2sim_config(tmp_path, {"activation": "hunter2"}, mode="strict")
    with pytest.raises(CrossBackendIncompatibleError, match="activation"):
        resolve_sim2sim_config(tmp_path, {"activation": "other"})
