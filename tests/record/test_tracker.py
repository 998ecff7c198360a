import json
import os
import subprocess
import sys

import pytest

from hydra_sim2sim import ExperimentTracker, Sim2SimError, check_probes
from hydra_sim2sim.record import job_record
from hydra_sim2sim.runs import open_run

CFG = {"env": {"action_scale": 0.25}, "seed": 1}
UNILAB = json.dumps({"run": {"algo": "ppo"}, "config": CFG, "contract_snapshot": {"env.action_scale": 0.25}})


def observe(state):
    return {"actor": [state, -state]}


def sidecars(folder):
    return sorted(file.name for file in folder.glob("*run_config*"))


@pytest.mark.parametrize("order", ["theirs first", "ours first", "theirs last"])
def test_unilabs_file_is_never_written_to_and_reads_as_one_run_with_ours(tmp_path, order):
    theirs, checkpoint = tmp_path / "run_config.json", tmp_path / "model_1.pt"
    order == "theirs first" and theirs.write_text(UNILAB)
    with ExperimentTracker(tmp_path, CFG) as tracker:
        order == "ours first" and theirs.write_text(UNILAB)
        tracker.record_interface(joints=["knee"])
        order == "theirs last" and theirs.write_text(UNILAB)
        checkpoint.write_text("weights")
    assert theirs.read_text() == UNILAB
    for run in map(open_run, (tmp_path, theirs, checkpoint)):
        assert (run.interface["joints"], run.unchecked_origin) == (["knee"], None)


def test_unilab_retraining_in_the_folder_does_not_pass_for_our_job(tmp_path):
    (tmp_path / "run_config.json").write_text(UNILAB)
    ExperimentTracker(tmp_path, CFG).start()
    (tmp_path / "run_config.json").write_text(UNILAB.replace("0.25", "0.5"))
    (tmp_path / "model_1.pt").write_text("weights")
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(tmp_path)
    assert open_run(tmp_path / "run_config.json").config["env"]["action_scale"] == 0.5


def test_a_tracker_started_after_training_gives_a_config_but_does_not_vouch(tmp_path):
    (tmp_path / "model.pt").write_text("weights")
    ExperimentTracker(tmp_path, CFG).start().close()
    assert open_run(tmp_path / "model.pt").config == CFG
    assert "no record shows which job wrote model.pt" in open_run(tmp_path).unchecked_origin


@pytest.mark.parametrize(("cfg", "scale"), [(CFG, 0.25), ({}, 0.5)])
def test_a_config_that_the_app_saved_just_before_its_tracker_is_no_other_job(tmp_path, cfg, scale):
    (tmp_path / "params").mkdir()
    (tmp_path / "params/env.yaml").write_text("action_scale: 0.5")
    with ExperimentTracker(tmp_path, cfg) as tracker:
        tracker.record_interface(joints=["knee"])
        (tmp_path / "model.pt").write_text("weights")
    run = open_run(tmp_path)
    assert (run.config["env"]["action_scale"], run.interface["joints"], run.unchecked_origin) == (scale, ["knee"], None)


@pytest.mark.parametrize("earlier", [None, CFG, {**CFG, "seed": 2}])
def test_a_failed_job_removes_its_own_sidecar_and_no_other(tmp_path, earlier):
    if earlier:
        ExperimentTracker(tmp_path, earlier).start().close()
    before = {name: (tmp_path / name).read_bytes() for name in sidecars(tmp_path)}
    with pytest.raises(KeyError), ExperimentTracker(tmp_path, CFG):
        raise KeyError
    assert {name: (tmp_path / name).read_bytes() for name in sidecars(tmp_path)} == before


def test_a_failed_job_keeps_the_sidecar_of_its_checkpoints(tmp_path):
    with pytest.raises(KeyError), ExperimentTracker(tmp_path, CFG):
        raise KeyError((tmp_path / "model_1.pt").write_text("weights"))
    assert open_run(tmp_path).config == CFG


def test_a_resumed_run_accepts_the_policies_of_both_jobs(tmp_path):
    for seed in (1, 2):
        with ExperimentTracker(tmp_path, {**CFG, "seed": seed}) as tracker:
            tracker.record_probes([seed / 10], observe)
            tracker.record_policy(f"model_{seed}.pt", lambda _, seed=seed: [seed])
            (tmp_path / f"model_{seed}.pt").write_text(str(seed))
    for seed in (1, 2):
        assert check_probes(tmp_path, act=lambda _, seed=seed: [seed]).checked
    with pytest.raises(Sim2SimError, match=r"model_2\.pt"):
        check_probes(tmp_path / "model_2.pt", act=lambda _: [1])


def test_other_observations_under_one_config_get_their_own_record(tmp_path):
    for sign in (1, -1):
        with ExperimentTracker(tmp_path, CFG) as tracker:
            tracker.record_probes([0.5], lambda state, sign=sign: observe(sign * state))
            (tmp_path / f"model_{sign}.pt").write_text(str(sign))
    assert check_probes(tmp_path / "model_1.pt", observe=observe).checked
    with pytest.raises(Sim2SimError, match=r"other observation probes.*ambiguous"):
        open_run(tmp_path)


def test_policies_that_answered_other_states_are_not_mixed(tmp_path):
    for job in (1, 2):
        with ExperimentTracker(tmp_path / str(job), CFG) as tracker:
            tracker.record_probes([job], observe)
            tracker.record_policy(f"model_{job}.pt", lambda _: [0])
        tracker.path.rename(tmp_path / f"run_config.{job}.json")
    assert open_run(tmp_path).probes["policies"] == []


RANK = """
import pathlib, sys
from hydra_sim2sim import ExperimentTracker
rank = int(sys.argv[1])
print(flush=True)
input()
tracker = ExperimentTracker(".", {"action_scale": 1, "device": f"cuda:{rank}"}).start()
tracker.record_probes([0.5], lambda state: {"actor": [state]})
for step in range(20):
    pathlib.Path(f"model_{rank}_{step}.pt").write_text(f"{rank} {step}")
    tracker.record_policy(f"model_{rank}_{step}.pt", lambda _: [rank, step])
"""


def test_the_processes_of_one_training_lose_nothing_and_end_when_they_exit(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    ranks = [subprocess.Popen([sys.executable, "-c", RANK, rank], cwd=tmp_path, **pipes) for rank in "012"]
    for rank in ranks:
        rank.stdout.readline()
    for rank in ranks:
        print(file=rank.stdin, flush=True)
    assert [(rank.communicate(), rank.returncode)[1] for rank in ranks] == [0, 0, 0]
    run = open_run(tmp_path)
    assert (len(sidecars(tmp_path)), run.unchecked_origin) == (3, None)
    assert len({policy["checkpoint"] for policy in run.probes["policies"]}) == 60


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_and_its_parent_do_not_overwrite_each_other(tmp_path):
    with ExperimentTracker(tmp_path, CFG) as tracker:
        tracker.record_probes([0.5], observe)
        if (child := os.fork()) == 0:
            try:
                tracker.record_policy("child.pt", lambda _: [1])
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        tracker.record_policy("parent.pt", lambda _: [2])
    assert {policy["checkpoint"] for policy in open_run(tmp_path).probes["policies"]} == {"child.pt", "parent.pt"}


def test_what_the_reader_would_refuse_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(job_record, "MAX_BYTES", 5000)
    tracker = ExperimentTracker(tmp_path, CFG).start()
    deep = 0.5
    for _ in range(100):
        deep = [deep]
    with pytest.raises(Sim2SimError, match="would outgrow"):
        tracker.record_probes([0.5], lambda state: {"actor": [state] * 1000})
    tracker.record_probes([0.5], observe)
    tracker.record_policy("model_1.pt", lambda _: [1])
    before = tracker.path.read_bytes()
    with pytest.raises(Sim2SimError, match="would outgrow"):
        tracker.record_policy("model_2.pt", lambda _: [0.5] * 1000)
    monkeypatch.undo()
    with pytest.raises(Sim2SimError, match=r"deeper than 100.*not recorded"):
        tracker.record_probes([deep], lambda _: {"actor": [1]})
    assert (sidecars(tmp_path), tracker.path.read_bytes()) == (["run_config.json"], before)
