"""The plugin is found however the distribution was installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[1]
NO_COMPILER = {**os.environ, "CC": "false"}

pytestmark = pytest.mark.slow


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A clean git repository of the checkout's files, and the sdist and the wheel built from it with no compiler."""
    folder = tmp_path_factory.mktemp("source")
    for name in call("git", "ls-files", cwd=CHECKOUT).splitlines():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / name, folder / name, follow_symlinks=False)
    call("git", "init", cwd=folder)
    call("git", "add", ".", cwd=folder)
    call("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "Test", cwd=folder)
    call(sys.executable, "-m", "build", "--no-isolation", cwd=folder, env=NO_COMPILER)
    return folder


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.mark.parametrize("how", ["wheel", "sdist", "git", "editable"])
def test_the_flag_works_from_an_install(project, run, source, venv, how):
    requirement = {
        "wheel": [*source.glob("dist/*.whl")],
        "sdist": [*source.glob("dist/*.tar.gz")],
        "git": [f"git+{source.as_uri()}"],
        "editable": ["--editable", source],
    }[how]
    call(venv / "pip", "uninstall", "--yes", "hydra-sim2sim")
    call(venv / "pip", "install", "--no-cache-dir", *requirement, env=NO_COMPILER)

    done = project.shell("task=walk/motrix", "+sim2sim.source_run=run", "env.action_scale=1", python=venv / "python")
    assert "CrossBackendIncompatibleError" in done.stderr
    call(venv / "layering-lint", "conf", cwd=project.folder)
    call(venv / "sim2sim-diff", run, run)
    assert "mujoco" not in call(venv / "pip", "list")
    if how != "editable":
        (packages,) = venv.parent.glob("lib/python*/site-packages")
        assert not any((packages / name).exists() for name in ("conf", "tests", "hydra_plugins/__init__.py"))
        assert (packages / "sim2sim_lab/conf/layering.toml").exists()
