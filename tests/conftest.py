import json
import shutil
import subprocess
import sys
from pathlib import Path

import hydra
import pytest
from hypothesis import HealthCheck, settings

FIXTURES = Path(__file__).parent / "fixtures"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Config trees, runs and robots that other people wrote."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "trees").is_dir():
        pytest.skip("the reference material in ../shared is absent")
    return folder


class Project:
    """A user's project on disk: `app.py` and its `conf/`."""

    def __init__(self, folder):
        self.folder = folder
        self.conf = folder / "conf"

    def write(self, name, text):
        (self.conf / name).parent.mkdir(parents=True, exist_ok=True)
        (self.conf / name).write_bytes(text.encode())

    def append(self, name, text):
        self.write(name, (self.conf / name).read_text() + text + "\n")

    def edit(self, name, old, new):
        text = (self.conf / name).read_text()
        assert old in text
        self.write(name, text.replace(old, new, 1))

    def compose(self, *overrides, config_name="config", **options):
        with hydra.initialize_config_dir(str(self.conf), version_base="1.3"):
            return hydra.compose(config_name, list(overrides), **options)

    def train(self, *overrides, name="run", task=lambda cfg: None):
        """Run a real Hydra job in this process, and return its output folder."""
        run = self.folder / name
        arguments = ["app.py", "task=walk/mujoco", *overrides, f"hydra.run.dir='{run}'", "hydra/job_logging=none"]
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(sys, "argv", [*arguments, "hydra/hydra_logging=none"])
            hydra.main(str(self.conf), "config", version_base="1.3")(task)()
        hydra.core.hydra_config.HydraConfig.instance().cfg = None
        return run

    def play(self, run, *overrides, **options):
        return self.compose("task=walk/motrix", f"+sim2sim.source_run={run}", *overrides, **options)

    def shell(self, *arguments, script="app.py", python=sys.executable):
        command = [str(python), script, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)

    def seen(self, output_dir):
        return json.loads((self.folder / output_dir / "seen.json").read_text())


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copy(FIXTURES / "app.py", tmp_path)
    shutil.copytree(FIXTURES / "conf", tmp_path / "conf")
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)


@pytest.fixture
def run(project):
    """The output folder of a job with `task=walk/mujoco`."""
    return project.train()


@pytest.fixture
def edit_sidecar():
    def edit(run, change):
        document = json.loads((run / "run_config.json").read_text())
        change(document)
        (run / "run_config.json").write_text(json.dumps(document))

    return edit


@pytest.fixture
def compose_stock(tmp_path):
    """Compose `(root, config_name, overrides)` cases to YAML in a process that cannot see the plugin."""

    def compose(cases):
        command = [sys.executable, FIXTURES / "stock_hydra.py"]
        done = subprocess.run(
            command, input=json.dumps(cases, default=str), capture_output=True, text=True, cwd=tmp_path
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return compose
