"""Every config and network of a bundle is read, or listed as not read."""

import shutil
import zipfile

import pytest

from hydra_sim2sim import Sim2SimError
from hydra_sim2sim.deploy import open_bundle, read_bundle, read_each


def archive(file, *names):
    with zipfile.ZipFile(file, "w") as opened:
        for name in names:
            opened.writestr(f"net/{name}", "")
    return file


def test_other_configs_and_networks_are_listed(policy, check, tmp_path):
    policy.unitree(tmp_path)
    policy.onnx(tmp_path)
    others = {"robot.yaml", "gains.json", "old.onnx", "exported/policy.engine", "exported/policy.pt"}
    for name in {*others, "README.md", "scene.xml"}:
        (tmp_path / name).write_text("a: 1")
    assert set(check(tmp_path).not_read) == {name.rpartition("/")[2] for name in others}


def test_a_runs_checkpoints_are_no_exports_and_its_torchscript_is(policy, check, tmp_path):
    policy.isaac_lab(tmp_path)
    archive(tmp_path / "model_100.pt", "data.pkl")
    script = archive(tmp_path / "policy.pt", "data.pkl", "constants.pkl")
    assert (list(check(tmp_path).not_read), read_bundle(tmp_path).network) == (["policy.pt"], script)


def test_the_network_is_the_one_that_is_named(policy, edit, tmp_path):
    file = edit(policy.rl_gym(tmp_path), "kps", "policy_path: '{ROOT}/pre_train/walk.pt'\nkps")
    walk, run = (archive(tmp_path / name, "constants.pkl") for name in ("walk.pt", "run.pt"))
    assert [open_bundle(path).spec.network for path in (tmp_path, file, run)] == [str(walk), str(walk), str(run)]


def test_a_folder_stands_for_the_one_rl_sar_policy_below_it(policy, check, tmp_path):
    file = policy.rl_sar(tmp_path)
    assert open_bundle(tmp_path).spec.joint_names == policy.joints
    shutil.copytree(file.parent, file.parent.with_name("run"))
    assert check(tmp_path).text.count("one of several") == 2


@pytest.mark.parametrize(
    ("form", "old", "new", "reason"),
    [
        ("rl_gym", "default_angles", "default_joint_pos", "has no default_angles"),
        ("rl_gym", "kps: [", "arms: 1\nkps: [5, ", "kps has 13 entries"),
        ("unitree", "joint_ids_map", "sdk_order", "has no joint_ids_map"),
        ("rl_sar", "rl_kp", "stiffness", "has no rl_kp"),
        ("rl_sar", "default_dof_pos", "pose", "default_dof_pos is missing"),
    ],
)
def test_a_fork_of_a_format_is_not_damaged(policy, edit, tmp_path, form, old, new, reason):
    contents = read_bundle(file := edit(getattr(policy, form)(tmp_path), old, new))
    assert (contents.specs, contents.is_deployed) == ((), False)
    assert reason in contents.report.not_read[file]


def test_a_key_that_the_stock_script_does_not_read_leaves_its_terms_unchecked(policy, check, edit, tmp_path):
    policy = policy.but(terms=(*policy.terms, "gait_phase"), history=1)
    run, file = policy.but(history=5).recorded(tmp_path / "a"), policy.rl_gym(tmp_path / "b")
    assert "input_width" in check(run, file).keys
    found = check(run, edit(file, "kps", "frame_stack: 5\nkps"))
    assert (found.keys, "does not read frame_stack" in found.text, "kp" in found.checked) == ([], True, True)


@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_another_encoding_does_not_hide_a_config(policy, tmp_path, encoding):
    file = policy.rl_sar(tmp_path)
    file.write_text(file.read_text() + "# 刚度\n", encoding=encoding)
    with pytest.raises(Sim2SimError, match="Save it as UTF-8"):
        read_each([file])


def test_each_changed_config_is_checked_once_against_the_network(policy, tmp_path):
    policy.onnx(tmp_path)
    files = [policy.but(history=n).unitree(tmp_path).rename(tmp_path / f"{n}.yaml") for n in (1, 2, 3)]
    found = read_each([*files, *files])
    assert [(each.checked().exit_code, each.report.not_read) for each in found] == [(1, {}), (0, {}), (1, {})]
    policy.isaac_lab(tmp_path)
    assert [len(each.specs) for each in read_each(files)] == [5]
