"""Random histories of one folder. Each weights file holds the values that it was trained with, so none can lie."""

import contextlib
import json
import shutil
import uuid
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from hydra_sim2sim import ExperimentTracker, Sim2SimError, resolve_sim2sim_config

VALUES = [(0.25, 0.02), (0.5, 0.02), (0.25, 0.01)]
"""An action scale, which is denied, and a control period, which only warns."""
values = st.sampled_from(VALUES)
names = st.sampled_from(["model_1.pt", "model_2.pt", "best.safetensors", "nn/walker.npz", "exported/policy.onnx"])
picks = st.integers(0, 4)
RUN = Path("run")


def overrides(chosen):
    return f"env.action_scale={chosen[0]}", f"env.ctrl_dt={chosen[1]}"


class Folder(RuleBasedStateMachine):
    def __init__(self, project, killed, configs):
        super().__init__()
        self.project, self.killed, self.configs = project, killed, configs
        self.running = []
        self.was_killed = False
        self.clean = set()
        """The weights of jobs that ran alone and ended, with no job killed before them."""
        shutil.rmtree(RUN, ignore_errors=True)

    def save(self, name, chosen, *, clean=False):
        content = json.dumps([*chosen, uuid.uuid4().hex])
        self.place(name).write_text(content)
        if clean and not (self.running or self.was_killed):
            self.clean.add(content)

    def place(self, name):
        (RUN / name).parent.mkdir(parents=True, exist_ok=True)
        return RUN / name

    def weights(self):
        return sorted(file for suffix in ("pt", "safetensors", "npz", "onnx") for file in RUN.rglob(f"*.{suffix}"))

    def pick(self, index):
        return self.weights()[index % len(self.weights())]

    @rule(chosen=values, saved=st.lists(names, min_size=1, max_size=2))
    def train(self, chosen, saved):
        self.project.train(*overrides(chosen), task=lambda cfg: [self.save(name, chosen, clean=True) for name in saved])

    @precondition(lambda self: self.weights())
    @rule(chosen=values, index=picks, name=st.none() | names)
    def fine_tune_or_play_in_place(self, chosen, index, name):
        flags = f"+sim2sim.source_run={self.pick(index)}", "+sim2sim.allow=[env.action_scale]"
        with contextlib.suppress(SystemExit):  # Hydra exits if the source is refused.
            self.project.train(*overrides(chosen), *flags, task=lambda _: name and self.save(name, chosen, clean=True))

    @rule(chosen=values, name=names)
    def kill(self, chosen, name):
        self.killed(self.project, *overrides(chosen), task=lambda cfg: self.save(name, chosen))
        self.was_killed = True

    @rule(chosen=values, name=names)
    def start_a_job_beside_the_others(self, chosen, name):
        self.running.append((ExperimentTracker(RUN, self.configs[chosen]).start(), chosen))
        self.save(name, chosen)

    @precondition(lambda self: self.running)
    @rule(index=picks, name=names)
    def end_such_a_job(self, index, name):
        tracker, chosen = self.running.pop(index % len(self.running))
        self.save(name, chosen)
        tracker.close()

    @precondition(lambda self: not self.running)  # What appears while a job runs cannot be told from its own.
    @rule(chosen=values, name=names)
    def copy_from_another_run(self, chosen, name):
        self.save(name, chosen)

    @precondition(lambda self: self.weights())
    @rule(index=picks, name=names, keep=st.booleans())
    def copy_or_rename(self, index, name, keep):
        if (file := self.pick(index)) != RUN / name:
            (shutil.copy if keep else shutil.move)(file, self.place(name))

    def played(self, path, chosen, mode):
        with contextlib.suppress(Sim2SimError):
            env = resolve_sim2sim_config(path, self.configs[chosen], mode=mode).env
            return env.action_scale, env.ctrl_dt
        return None

    @invariant()
    def strict_never_plays_other_values_and_clean_weights_play_with_their_own(self):
        trained = {file: tuple(json.loads(file.read_text())[:2]) for file in self.weights()}
        for file, own in trained.items():
            strict = {self.played(file, chosen, "strict") for chosen in VALUES} - {None}
            assert strict <= {own}, file
            if file.read_text() in self.clean:
                assert (strict, self.played(file, VALUES[0], "restore")) == ({own}, own), file
        loadable = {own for file, own in trained.items() if file.suffix != ".onnx"}
        for chosen in VALUES if loadable else ():
            assert not self.played(RUN, chosen, "strict") or loadable == {chosen}

    def teardown(self):
        for tracker, _ in self.running:
            tracker.close()


@pytest.mark.parametrize(("histories", "steps"), [(5, 7), pytest.param(8, 10, marks=pytest.mark.slow)])
def test_random_histories_of_one_folder(project, killed, histories, steps):
    configs = {chosen: project.compose("task=walk/mujoco", *overrides(chosen)) for chosen in VALUES}
    limits = settings(max_examples=histories, stateful_step_count=steps, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Folder(project, killed, configs), settings=limits)
