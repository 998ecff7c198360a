import json

import pytest
from omegaconf import OmegaConf

from hydra_sim2sim import ExperimentTracker, Sim2SimError, resolve_sim2sim_config
from hydra_sim2sim.runs import open_run
from hydra_sim2sim.values.keys import Withheld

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


@pytest.mark.slow
@pytest.mark.parametrize("expression", ["${oc.env:X}", "${oc.decode:${oc.env:X}}", "${vault:x}", "user:${vault:x}"])
def test_the_environment_and_a_resolvers_text_are_saved_as_expressions_and_unchecked(
    project, monkeypatch, capsys, vault, expression
):
    vault["x"] = "471147"
    monkeypatch.setenv("X", "471147")
    protect(project, expression)
    run = project.train()
    assert "471147" not in saved(run)
    assert expression in saved(run)
    assert str(project.play(run).env.observations.actor.terms.gravity.key).endswith("471147")
    report = capsys.readouterr().err
    assert ("1 unchecked" in report, "gravity.key" in report, "471147" in report) == (True, True, False)
    with pytest.raises(Sim2SimError, match=r"gravity\.key"):
        project.play(run, "+sim2sim.mode=strict")


def test_a_call_outside_the_contract_is_saved_as_its_text(project, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    project.append("config.yaml", "token: ${oc.env:TOKEN}\nurl: https://${token}@example.org")
    protect(project, "${token}")
    run = project.train()
    assert "hunter2" not in saved(run)
    assert json.loads(saved(run))[0]["token"] == "${oc.env:TOKEN}"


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
        {"password": "4711", "login": "me:${password}", "copy": "${login}"},
        {"APIKey": "hunter2", "my-service-token": "hunter2"},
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


def test_a_masked_value_in_the_env_is_never_restored(tmp_path):
    cfg = {"env": {"action_scale": 1, "robot": {"password": "hunter2"}}}
    ExperimentTracker(tmp_path, cfg).start()
    assert isinstance(open_run(tmp_path).config["env"]["robot"]["password"], Withheld)
    assert resolve_sim2sim_config(tmp_path, cfg, mode="restore") == cfg


def test_a_models_own_words_are_no_secret(tmp_path):
    cfg = {
        "policy": {"pad_token": "<pad>", "num_tokens": 4096, "token_dim": 64, "secret_dim": 1024, "obs_key": "state"},
        "tokens": {"proprio": ["joint_pos"]},
        "filter": {"low_pass": "butterworth"},
        "key_body_names": ["q7Zk2mVx9LpA4sTb"],
        "use_password": True,
    }
    ExperimentTracker(tmp_path, cfg).start()
    assert open_run(tmp_path).config == cfg
