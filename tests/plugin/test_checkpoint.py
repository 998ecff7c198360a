"""The checkpoint that an app loads is from the run that was checked."""

import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError

SAMPLES = Path(__file__).parents[1] / "contract/samples"


class App:
    """An app whose config is a framework's sample, with runs that were saved from it."""

    def __init__(self, project, framework, runs, files, **more):
        self.project, self.runs = project, project.folder / runs
        config = yaml.safe_load((SAMPLES / f"{framework}.yaml").read_text())
        for name, value in more.items():
            config[name] = {**config[name], **value} if isinstance(value, dict) else value
        shutil.rmtree(project.conf)
        project.write("config.yaml", yaml.dump(config, sort_keys=False))
        for run in ("A", "A2", "B"):
            for file in files:
                (self.runs / run / file).parent.mkdir(parents=True, exist_ok=True)
                (self.runs / run / file).write_text(run + file)
            shutil.copy(project.conf / "config.yaml", self.runs / run)

    def play(self, source, *overrides):
        return self.project.compose(f"+sim2sim.source_run={self.runs / source}", *overrides)


@pytest.fixture
def unilab(project):
    algo = {"algo_log_name": "ppo", "checkpoint": -1}
    return App(project, "unilab", "logs/ppo/Hopper", ["model_9.pt", "model_10.pt", "policy.onnx"], algo=algo)


@pytest.fixture
def gym(project):
    return App(project, "isaacgymenvs", "runs", ["nn/last_ep_9.pth", "nn/last_ep_10.pth"], test=True)


@pytest.fixture
def isaac_lab(project):
    agent = {"experiment_name": "hop", "load_run": ".*", "load_checkpoint": "model_.*.pt"}
    return App(project, "isaaclab", "logs/rsl_rl/hop", ["model_9.pt", "model_10.pt"], agent=agent)


@pytest.fixture
def options(monkeypatch):
    return lambda *words: monkeypatch.setattr(sys, "orig_argv", ["python", "play.py", *map(str, words)])


@pytest.mark.parametrize(
    ("source", "overrides", "loaded"),
    [
        ("A", [], "A"),
        ("A", ["algo.load_run=-1"], "A"),
        ("A/config.yaml", [], "A"),
        ("A/policy.onnx", [], "A"),
        ("A/model_9.pt", [], "A/model_9.pt"),
        ("A/model_9.pt", ["algo.load_run=A"], "A/model_9.pt"),
        ("A/model_9.pt", ["algo.checkpoint=9"], "A/model_9.pt"),
        ("A", ["algo.checkpoint=9"], "A/model_9.pt"),
    ],
)
def test_open_key_is_set_and_the_report_says_so(unilab, capsys, source, overrides, loaded):
    assert unilab.play(source, *overrides).algo.load_run == str(unilab.runs / loaded)
    assert f"algo.load_run: set to load logs/ppo/Hopper/{loaded}\n" in capsys.readouterr().err


@pytest.mark.parametrize("value", ["A", "logs/ppo/Hopper/A", "logs/ppo/Hopper/A/model_9.pt", "latest"])
def test_key_that_leads_into_the_run_is_left_as_it_is(unilab, value):
    (unilab.runs / "latest").symlink_to("A")

    assert unilab.play("A", f"algo.load_run={value}").algo.load_run == value


@pytest.mark.parametrize(
    ("source", "override"),
    [
        ("A", "algo.load_run=B"),
        ("A", "algo.load_run=A2"),
        ("A", "algo.load_run=logs/ppo/Hopper/B/model_9.pt"),
        ("A", "algo.load_run=nowhere"),
        ("A", "algo.load_run=logs/ppo/Hopper/A/../B"),
        ("A", "algo.checkpoint=../B/model_9.pt"),
        ("A", "algo.checkpoint=11"),
        ("A/model_9.pt", "algo.checkpoint=10"),
        ("A/model_9.pt", "algo.load_run=logs/ppo/Hopper/A/model_10.pt"),
    ],
)
def test_another_run_or_checkpoint_is_refused(unilab, source, override):
    with pytest.raises(CrossBackendIncompatibleError, match=re.escape(override)):
        unilab.play(source, override)


def test_way_out_of_a_refusal_loads_the_other_run(unilab, capsys):
    with pytest.raises(CrossBackendIncompatibleError) as refusal:
        unilab.play("A", "algo.load_run=B")
    way_out = re.search(r"\+sim2sim.allow=\[.*\]", str(refusal.value))[0]

    assert unilab.play("A", "algo.load_run=B", way_out).algo.load_run == "B"
    assert "algo.load_run=B does not lead into the run" in capsys.readouterr().err


def test_training_says_that_it_resumes_and_how_to_start_afresh(unilab, capsys):
    assert unilab.play("A", "training.play_only=false").algo.load_run == str(unilab.runs / "A")
    way_out = re.search(r'training starts from it unless you pass "(.*)"', capsys.readouterr().err)[1]

    assert unilab.play("A", "training.play_only=false", way_out).algo.load_run == "-1"


def test_source_run_may_be_a_name_in_the_apps_log_folder(unilab):
    cfg = unilab.project.compose("+sim2sim.source_run=A2")

    assert cfg.algo.load_run == cfg.sim2sim.source_run == str(unilab.runs / "A2")
    with pytest.raises(Sim2SimError, match="A3 does not exist"):
        unilab.project.compose("+sim2sim.source_run=A3")


def test_training_resumes_and_plays_nothing_into_the_source_run(unilab):
    cfg = unilab.play("A", "training.play_only=false", "+algo.resume=false", "+sim2sim.mode=finetune")
    assert (cfg.algo.load_run, cfg.algo.resume, cfg.training.no_play) == (str(unilab.runs / "A"), False, True)

    unilab.project.edit("config.yaml", "algo:\n", "algo:\n  resume: false\n")
    assert unilab.play("A", "training.play_only=false").algo.resume is True
    assert unilab.play("A").algo.resume is False


def test_fine_tuning_says_when_it_cannot_start_from_the_run(isaac_lab, capsys):
    assert isaac_lab.play("A", "+sim2sim.mode=finetune").agent.load_run == ".*"
    assert "warning: agent.load_run: training cannot start from the run" in capsys.readouterr().err


def test_strict_mode_judges_the_origin_of_the_file_that_is_loaded(project, train, capsys):
    run = train("a", "model_1.pt")
    (run / "model_2.pt").write_text("copied in")

    assert project.play(run, "weights=a/model_1.pt", "+sim2sim.mode=strict").weights == "a/model_1.pt"
    project.play(run, "weights=a/model_2.pt")
    assert "unchecked: origin" in capsys.readouterr().err
    with pytest.raises(CrossBackendIncompatibleError, match="origin"):
        project.play(run, "weights=a/model_2.pt", "+sim2sim.mode=strict")


def test_named_export_does_not_vouch_for_another_jobs_weights(project, train):
    project.append("layering.toml", '\n[checkpoint]\nfiles = "model_*.pt"')
    train("a", "model_1.pt")
    run = train("a", "policy.onnx", "env.action_scale=0.5")

    with pytest.raises(CrossBackendIncompatibleError, match="action_scale"):
        project.play(run / "policy.onnx")


def test_key_that_needs_a_file_gets_the_last_one(gym):
    assert gym.play("A").checkpoint == str(gym.runs / "A/nn/last_ep_10.pth")
    assert gym.play("A/nn/last_ep_9.pth").checkpoint == str(gym.runs / "A/nn/last_ep_9.pth")


def test_key_that_needs_a_file_is_left_alone_if_the_run_has_none(gym, capsys):
    shutil.rmtree(gym.runs / "A/nn")

    assert gym.play("A").checkpoint == ""
    assert "picks its own checkpoint: checkpoint needs a file" in capsys.readouterr().err


def test_expression_matches_the_run_and_file_alone(isaac_lab):
    agent = isaac_lab.play("A/model_9.pt").agent

    assert [name for name in ("A", "A2", "B") if re.match(agent.load_run, name)] == ["A"]
    assert [name for name in ("model_9.pt", "model_9.pt.bak") if re.match(agent.load_checkpoint, name)] == [
        "model_9.pt"
    ]


def test_expression_that_ends_at_a_later_run_is_refused(isaac_lab):
    with pytest.raises(CrossBackendIncompatibleError, match=r"agent\.load_run=A "):
        isaac_lab.play("A", "agent.load_run=A")


def test_run_that_no_expression_can_reach_is_left_to_the_option(isaac_lab, capsys):
    shutil.copytree(isaac_lab.runs / "B", "elsewhere/A")

    assert isaac_lab.play(Path("elsewhere/A").absolute()).agent.load_run == ".*"
    assert "picks its own checkpoint: pass --checkpoint" in capsys.readouterr().err


def test_options_outside_hydra_are_checked_too(isaac_lab, options):
    for words in (["--checkpoint", isaac_lab.runs / "B/model_9.pt"], ["--checkpoint=pretrained"], ["--load_run", "B"]):
        options(*words)
        with pytest.raises(CrossBackendIncompatibleError, match=str(words[0])):
            isaac_lab.play("A")
    for words in (["--checkpoint", isaac_lab.runs / "B/model_9.pt"], ["--load_run", "B", "--checkpoint", "model_9.pt"]):
        options(*words)
        assert isaac_lab.play("B").agent.load_run == ".*"


@pytest.mark.slow
@pytest.mark.parametrize("default", ["null", "???", "best.pt", "${oc.env:NO_SUCH_VARIABLE}"])
def test_project_names_its_own_key(project, default):
    project.append("config.yaml", f"weights: {default}")
    project.write("layering.toml", 'checkpoint_key = "weights"')
    run = project.train()
    (run / "model_1.pt").touch()

    assert project.play(run).weights == str(run)
    assert project.play(run / "model_1.pt").weights == str(run / "model_1.pt")
    with pytest.raises(CrossBackendIncompatibleError, match=r"weights=other\.pt leads to no file or folder"):
        project.play(run, "weights=other.pt")


@pytest.fixture
def train(project):
    """Trains an app that loads `weights`, and saves one file."""
    project.append("config.yaml", "weights: null")
    project.write("layering.toml", 'checkpoint_key = "weights"')

    def train(run, file, *overrides):
        def save(cfg):
            Path(run, file).parent.mkdir(parents=True, exist_ok=True)
            Path(run, file).write_text(run + file)

        return project.train(*overrides, name=run, task=save)

    return train


@pytest.mark.slow
@pytest.mark.parametrize("path", ["a/finetune", "a/finetune/model_2.pt"])
def test_another_run_inside_the_checked_one_is_refused(project, train, path):
    run = train("a", "model_1.pt")
    train("a/finetune", "model_2.pt", "env.action_scale=0.5")

    for source in (run, run / "run_config.json", run / ".hydra/config.yaml"):
        assert project.play(source, "weights=a/model_1.pt").weights == "a/model_1.pt"
        with pytest.raises(CrossBackendIncompatibleError, match=f"{path} is of the job in a/finetune/run_config.json"):
            project.play(source, f"weights={path}")


def test_checkpoint_that_is_a_folder_is_the_one_that_is_loaded(project, train):
    named = train("b", "checkpoints/100/manifest.ocdbt") / "checkpoints/100"
    train("b", "checkpoints/200/manifest.ocdbt", "env.action_scale=0.5")

    for overrides in ([], ["weights=b"], ["weights=b/checkpoints"], [f"weights={named}"]):
        assert project.play(named, "+sim2sim.mode=strict", *overrides).weights == str(named)
    with pytest.raises(CrossBackendIncompatibleError, match="200 is another checkpoint"):
        project.play(named, "weights=b/checkpoints/200")


def test_named_subfolder_gives_its_last_file_and_an_export_stands_for_its_run(project, gym):
    assert gym.play("A/nn").checkpoint == str(gym.runs / "A/nn/last_ep_10.pth")

    agent = {"experiment_name": "hop", "load_run": ".*", "load_checkpoint": "model_.*.pt"}
    lab = App(project, "isaaclab", "logs/rsl_rl/hop", ["model_9.pt", "exported/policy.pt"], agent=agent)
    for source in ("A/exported", "A/exported/policy.pt"):
        assert lab.play(source).agent.load_checkpoint == "model_.*.pt"


def test_app_with_no_known_key_is_said_to_pick_its_own(project, run, capsys):
    project.play(run)
    assert "the app picks its own checkpoint" in capsys.readouterr().err

    project.write("layering.toml", 'checkpoint_key = "sim2sim.source_run"')
    project.play(run)
    assert "checkpoint" not in capsys.readouterr().err.replace(str(run), "")


def test_section_that_has_the_keys_name_is_not_overwritten(project, capsys):
    app = App(project, "isaacgymenvs", "runs", ["nn/last.pth"])

    assert app.play("A", "++checkpoint={every: 5}").checkpoint == {"every": 5}
    assert "the app picks its own checkpoint" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('checkpoint = "weights"', "Expected `table | null`, got `str` - at `checkpoint`"),
        ("[checkpoint]\nneeds_file = true", "needs a line such as checkpoint_key"),
        ('checkpoint_key = "a"\n[checkpoint]\nfile = "*.pt"', "Did you mean 'files'"),
        ('checkpoint_key = "a"\n[checkpoint]\nfolders = "logs"', "Expected `list`, got `str` - at `folders`"),
        ('checkpoint_key = ""', "is not a key"),
    ],
)
def test_mistake_in_the_table_is_named(project, run, text, message):
    project.write("layering.toml", text)

    with pytest.raises(Sim2SimError, match=re.escape(message)):
        project.play(run)
