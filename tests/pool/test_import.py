"""`import pyx_pool` says what is missing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyx_pool


@pytest.mark.parametrize(
    ("flags", "text"),
    [(["-S"], "needs mujoco and numpy: pip install 'hydra-sim2sim[pool]'"), ([], "Install a C compiler")],
    ids=["no dependencies", "no extension"],
)
def test_import_names_the_way_out(tmp_path, flags, text):
    shutil.copytree(Path(pyx_pool.__file__).parent, tmp_path / "pyx_pool", ignore=shutil.ignore_patterns("*.so"))
    done = subprocess.run(
        [sys.executable, "-E", *flags, "-c", "import pyx_pool"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "ImportError" in done.stderr
    assert text in done.stderr


@pytest.mark.parametrize(
    "change",
    [
        "mujoco.MjModel.qpos0 = mujoco.MjModel.body_mass",
        "mujoco.MjModel.nsite = 1",
        "mujoco.MjOption.integrator = 0",
        "del mujoco.MjModel._from_model_ptr",
    ],
)
def test_an_unknown_layout_fails_at_import(change):
    script = f"import mujoco; {change}; import pyx_pool"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=Path(pyx_pool.__file__).parents[1], capture_output=True, text=True
    )
    assert "ImportError: pyx_pool cannot use MuJoCo" in done.stderr
    assert "3.5 to 4.2" in done.stderr
