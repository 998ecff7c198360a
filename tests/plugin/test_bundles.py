"""A deploy bundle as the source run: only an app that says it checks bundles gets one."""

import pytest

from hydra_sim2sim import CrossBackendIncompatibleError, Sim2SimError, source_run


def add_bundle(folder):
    for name, text in {"params/deploy.yaml": "joint_ids_map: [0]\n", "exported/policy.onnx": "weights"}.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("part", ["", "exported/policy.onnx"])
def test_bundle_is_refused_by_an_app_that_does_not_check_it(project, part):
    with pytest.raises(Sim2SimError, match=r"is a deploy bundle.*sim2sim-diff"):
        project.play(add_bundle(project.folder / "bundle") / part)


@pytest.mark.parametrize("part", ["", "exported/policy.onnx", "params/deploy.yaml"])
def test_bundle_is_handed_to_an_app_that_checks_it_with_no_report(project, run, capsys, part):
    project.write("layering.toml", "plays_bundles = true\n")
    bundle = add_bundle(run / "bundle") / part

    cfg = project.play(bundle.relative_to(project.folder), "env.action_scale=0.5")

    assert source_run(cfg) == bundle
    assert not capsys.readouterr().err


def test_run_with_an_export_inside_is_still_guarded(project, run):
    project.write("layering.toml", "plays_bundles = true\n")

    with pytest.raises(CrossBackendIncompatibleError, match=r"env\.action_scale"):
        project.play(add_bundle(run), "env.action_scale=0.5")
