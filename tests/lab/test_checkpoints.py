from hydra_sim2sim import ExperimentTracker
from sim2sim_lab.checkpoints import find_checkpoint


def test_a_named_subfolder_gives_its_own_last_checkpoint_or_else_the_runs(tmp_path):
    ExperimentTracker(tmp_path, {"env": {"action_scale": 1}}).start()
    for name in ("model_9.pt", "kept/model_2.pt", "exported/policy.onnx"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)

    assert find_checkpoint(tmp_path / "kept") == tmp_path / "kept/model_2.pt"
    assert find_checkpoint(tmp_path / "exported") == tmp_path / "model_9.pt"
