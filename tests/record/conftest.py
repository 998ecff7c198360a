import os
import signal
import warnings

import pytest


@pytest.fixture(scope="session")
def killed():
    """Run a job as `project.train` does, in a process that is killed when its task function is done."""

    def train(project, *overrides, task):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # Python warns of forking beside other threads.
            child = os.fork()
        if child == 0:
            try:
                project.train(*overrides, task=lambda cfg: (task(cfg), os.kill(os.getpid(), signal.SIGKILL)))
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        return project.folder / "run"

    return train
