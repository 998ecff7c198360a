import json
import subprocess
import sys

import pytest

from hydra_sim2sim import ExperimentTracker, Sim2SimError, check_interface, check_probes
from hydra_sim2sim.record import job_record
from hydra_sim2sim.runs import open_run

CFG = {"env": {"action_scale": 0.25}, "seed": 1}
UNILAB = json.dumps({"run": {"algo": "ppo"}, "config": CFG, "contract_snapshot": {"env.action_scale": 0.25}})


def observe(state):
    return {"actor": [state, -state]}


def sidecars(folder):
    return sorted(file.name for file in folder.glob("*run_config*"))


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("order", ["theirs first", "ours first", "theirs last"])
def test_unilabs_file_and_ours_read_as_one_run(tmp_path, order, trained):
    theirs, checkpoint = tmp_path / "run_config.json", tmp_path / "model_1.pt"
    if order == "theirs first":
        theirs.write_text(UNILAB)
        trained and checkpoint.write_text("weights")
    with ExperimentTracker(tmp_path, CFG) as tracker:
        order == "ours first" and theirs.write_text(UNILAB)
        tracker.record_interface(joints=["knee"])
        order == "theirs last" and theirs.write_text(UNILAB)
        trained and order != "theirs first" and checkpoint.write_text("weights")
    assert theirs.read_text() == UNILAB
    for path in (tmp_path, theirs, *[checkpoint] * trained):
        assert check_interface(path, joints=["knee"]).checked == ("joints",)


def test_unilab_retraining_in_the_folder_does_not_pass_for_our_job(tmp_path):
    (tmp_path / "run_config.json").write_text(UNILAB)
    ExperimentTracker(tmp_path, CFG).start()
    (tmp_path / "run_config.json").write_text(UNILAB.replace("0.25", "0.5"))
    (tmp_path / "model_1.pt").write_text("weights")
    with pytest.raises(Sim2SimError, match="ambiguous"):
        open_run(tmp_path)
    assert open_run(tmp_path / "run_config.json").config["env"]["action_scale"] == 0.5


def test_a_tracker_started_after_training_describes_its_checkpoints(tmp_path):
    (tmp_path / "model.pt").write_text("weights")
    ExperimentTracker(tmp_path, CFG).start()
    assert open_run(tmp_path / "model.pt").config == CFG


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
        assert "policy probes" in check_probes(tmp_path, act=lambda _, seed=seed: [seed]).checked


def test_other_observations_under_one_config_get_their_own_record(tmp_path):
    for sign in (1, -1):
        with ExperimentTracker(tmp_path, CFG) as tracker:
            tracker.record_probes([0.5], lambda state, sign=sign: observe(sign * state))
            (tmp_path / f"model_{sign}.pt").write_text(str(sign))
    assert check_probes(tmp_path / "model_1.pt", observe=observe).checked == ("observation probes",)
    with pytest.raises(Sim2SimError, match=r"other observation probes.*ambiguous"):
        open_run(tmp_path)


RANK = """
import sys
from hydra_sim2sim import ExperimentTracker
rank = int(sys.argv[1])
print(flush=True)
input()
with ExperimentTracker(".", {"action_scale": 1}) as tracker:
    tracker.record_probes([rank + 0.5], lambda state: {"actor": [state]})
    for step in range(50):
        tracker.record_policy(f"model_{rank}_{step}.pt", lambda _: [rank, step])
"""


def test_two_processes_lose_no_record(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    ranks = [subprocess.Popen([sys.executable, "-c", RANK, rank], cwd=tmp_path, **pipes) for rank in "01"]
    for rank in ranks:
        rank.stdout.readline()
    for rank in ranks:
        print(file=rank.stdin, flush=True)
    assert [(rank.communicate(), rank.returncode)[1] for rank in ranks] == [0, 0]
    assert sidecars(tmp_path) == ["run_config.json"]
    assert len({policy["checkpoint"] for policy in open_run(tmp_path).probes["policies"]}) == 100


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
    with pytest.raises(Sim2SimError, match=r"Not recorded.*deeper than 100"):
        tracker.record_probes([deep], lambda _: {"actor": [1]})
    assert (sidecars(tmp_path), tracker.path.read_bytes()) == (["run_config.json"], before)


def test_a_job_killed_while_it_records_a_policy_loses_only_that_one(tmp_path):
    tracker = ExperimentTracker(tmp_path, CFG).start()
    tracker.record_probes([0.5], observe)
    for step in (1, 2):
        before = tracker.path.read_bytes()
        tracker.record_policy(f"model_{step}.pt", lambda _: [1])
    after = tracker.path.read_bytes()
    for cut in range(len(before) - 13, after.rindex(b"]]}")):
        tracker.path.write_bytes(after[:cut] + before[cut:])
        assert [policy["checkpoint"] for policy in open_run(tmp_path).probes["policies"]] == ["model_1.pt"]
    tracker.record_policy("model_3.pt", lambda _: [1])
    tracker.close()
    assert len(json.loads(tracker.path.read_text())["probes"]["policies"]) == 2
    tracker.path.write_bytes(tracker.path.read_bytes()[:-20])
    with pytest.raises(Sim2SimError, match="truncated"):
        open_run(tmp_path)
