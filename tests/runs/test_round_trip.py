"""Any config, saved by any writer that we read and then played against itself, is unchanged and has no difference."""

import contextlib
import io
import json
import tempfile
from pathlib import Path

import hydra
import pytest
import yaml
from hydra.core.config_store import ConfigStore
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from hydra_sim2sim import ExperimentTracker, extract_contract_snapshot
from hydra_sim2sim.diff.cli import main as diff

TEXTS = ["elu", "", "1e-3", "010", "yes", "null", "NaN", "2026-01-01", ".*_hip", "größe", "a: b", "clips/walk.npz"]
scalars = st.none() | st.booleans() | st.integers(-9, 9999) | st.floats(width=32) | st.sampled_from([1e-8, *TEXTS])
names = st.sampled_from(["scale", "noise", "z", "a", "y", "on", ".*", "a.b", "value", "token", "joint_ids", 3, 10])
values = st.recursive(
    scalars | st.sampled_from([slice(None), slice(1, 3)]),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner) | st.dictionaries(names, inner, max_size=3),
    max_leaves=5,
)
term = st.fixed_dictionaries({"func": st.just("robot.obs.f"), "params": st.dictionaries(names, values, max_size=2)})
terms = st.dictionaries(st.sampled_from(["gyro", "gravity", "joints", "command"]), term, min_size=1)
configs = st.fixed_dictionaries(
    {
        "env": st.fixed_dictionaries(
            {"observations": st.fixed_dictionaries({"policy": terms}), "action_scale": st.just(0.25)},
            optional={"actions": terms, "ctrl_dt": st.just(0.02), "filter": values, "default_angles": values},
        ),
        "agent": st.fixed_dictionaries({"seed": scalars}, optional={"hidden_dims": values, "logger": values}),
    }
)


def mapped(value, slices, keys=lambda key: key):
    if isinstance(value, dict):
        return {keys(key): mapped(child, slices, keys) for key, child in value.items()}
    if isinstance(value, list | tuple):
        return [mapped(item, slices, keys) for item in value]
    return slices(value) if isinstance(value, slice) else value


def for_hydra(config, keys=lambda key: key):
    return mapped(config, lambda each: f"slice({each.start},{each.stop},{each.step})", keys)


class Dumper(yaml.Dumper):
    """Quotes all text. PyYAML leaves the text `1e-3` bare, and no reader can tell that from a number."""


Dumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, style="'"))


def dump(data, **options):
    return yaml.dump(data, Dumper=Dumper, **options)


def wandb(logged):
    logged = mapped(logged, lambda s: {"slice_start": s.start, "slice_step": s.step, "slice_stop": s.stop}, str)
    return {"files/config.yaml": dump({name: {"value": value} for name, value in {"_wandb": {}, **logged}.items()})}


def unilab(config):
    config = for_hydra(config, str)
    snapshot = {f"env.{name}": config["env"][name] for name in ("observations", "action_scale")}
    return {"run": {"algo": "ppo"}, "config": config, "contract_snapshot": snapshot}


def format_1(config):
    config = for_hydra(config, str)
    return {"format": 1, "run": {}, "config": config, "contract_snapshot": extract_contract_snapshot(config)}


WRITERS = {
    "tracker": None,
    "format 1": lambda config: {"run_config.json": json.dumps(format_1(config))},
    "UniLab": lambda config: {"run_config.json": json.dumps(unilab(config))},
    "Hydra": lambda config: {".hydra/config.yaml": OmegaConf.to_yaml(for_hydra(config))},
    "OmegaConf": lambda config: {"config.yaml": OmegaConf.to_yaml(for_hydra(config))},
    "yaml.dump": lambda config: {"config.yaml": dump(config)},
    "sorted JSON": lambda config: {"checkpoints/config.json": json.dumps(for_hydra(config, str), sort_keys=True)},
    "Isaac Lab": lambda config: {f"params/{part}.yaml": dump(config[part], sort_keys=False) for part in config},
    "sorted params": lambda config: {f"params/{part}.yaml": dump(config[part]) for part in config},
    "W&B": wandb,
    "W&B, UniLab": lambda config: wandb(unilab(config)),
    "W&B, rsl-rl": lambda config: wandb({"env_cfg": config["env"], "train_cfg": config["agent"]}),
}


@pytest.mark.slow
@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=6, phases=[Phase.generate])
@given(config=configs, mode=st.sampled_from([[], ["+sim2sim.mode=restore"]]))
def test_a_config_played_against_itself(writer, config, mode):
    with tempfile.TemporaryDirectory() as scratch:
        run, reference = Path(scratch, "run"), Path(scratch, "reference.yaml")
        if WRITERS[writer] is None:
            ExperimentTracker(run, for_hydra(config)).start().close()
        for name, text in WRITERS[writer](config).items() if WRITERS[writer] else ():
            (run / name).parent.mkdir(parents=True, exist_ok=True)
            (run / name).write_text(text, encoding="utf-8")
        OmegaConf.save(for_hydra(config), reference)

        ConfigStore.instance().store("round_trip", OmegaConf.create(for_hydra(config)))
        with hydra.initialize(None, version_base="1.3"), contextlib.redirect_stderr(io.StringIO()) as report:
            played = OmegaConf.to_container(hydra.compose("round_trip", [f"+sim2sim.source_run={run}", *mode]))
        del played["sim2sim"]
        assert repr(played) == repr(for_hydra(config))
        assert "Compatible" in report.getvalue()
        assert "restored" not in report.getvalue().splitlines()[-1]
        assert "source " not in report.getvalue()

        with contextlib.redirect_stdout(io.StringIO()) as output:
            assert diff([str(run), str(reference), "--format=json"]) == 0
        assert {each["level"] for each in json.loads(output.getvalue())["findings"]} <= {"unchecked", "note"}
