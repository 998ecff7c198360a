"""Time the player beside two plain loops of `mj_step`, on the fifteen policies in ../shared/policies.

Usage: python benchmarks/player.py [--full] [NAME ...]

Both loops play one episode at a time, at the player's timestep, with one inference for each control step:
  script  works out the PD torques in NumPy before each `mj_step`, on the model as it is, as published runners do.
  servos  leaves the PD to MuJoCo's actuators, has no sensors, and calls `mj_step` once for each control step.
With --full, the player runs 32 episodes of 10 s, and the falls and speeds are those of the documentation.
"""

import argparse
import copy
import os
import shutil
import statistics
import subprocess
import sysconfig
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
import onnxruntime
import yaml

from hydra_sim2sim.policy.spec import Term
from sim2sim_player.session import Session, prepare
from sim2sim_player.simulation import Simulation
from sim2sim_player.sound_rollout import sound_rollout

ROOT = Path(__file__).resolve().parents[1]
PUBLIC, POLICIES = ROOT / "tests/player/public", ROOT.parent / "shared/policies"
PLAIN_SECONDS = 6


def plain_network(path: Path) -> Callable[[np.ndarray], np.ndarray]:
    """Open a network as a runner does, on one thread. A recurrent one keeps its own memory."""
    if path.suffix == ".onnx":
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnx = onnxruntime.InferenceSession(path, options)
        name = onnx.get_inputs()[0].name
        return lambda obs: onnx.run(None, {name: obs})[0]
    import torch

    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    module = torch.jit.load(path)
    return lambda obs: module(torch.from_numpy(obs)).numpy()


def plain_loop(session: Session, network: Path, with_servos: bool) -> Callable[[], None]:
    """Make a function that plays one episode, with none of the player's code in its loop."""
    spec, robot = session.spec, session.robot
    with Simulation(robot, [spec]) as simulation:
        actuation, clip, start = simulation.actuation, simulation.clip, simulation.now
    model = copy.copy(robot.model if with_servos else robot.original)
    model.opt.timestep = simulation.timestep
    kp, kd, limits = actuation.stiffness[0], actuation.damping[0], actuation.force_limits[0]
    if with_servos:
        model.actuator_biasprm[:, 1], model.actuator_biasprm[:, 2] = -kp, -kd
        model.actuator_forcelimited, model.actuator_forcerange = True, limits
        model.opt.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST if simulation.notes else model.opt.integrator
    else:
        model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_ACTUATION
        if simulation.notes:  # The damping would be unstable in NumPy.
            model.dof_damping[robot.qvel_index] += kd
            kd = 0 * kd
    data, rows = mujoco.MjData(model), robot.rows(spec.joint_names)
    angles, speeds, pose = robot.qpos_index[rows], robot.qvel_index[rows], actuation.default_pose[0, rows]
    substeps, low, high = round(simulation.period / simulation.timestep), *limits.T.copy()
    own_angles, own_speeds = (slice(index[0], index[-1] + 1) for index in (robot.qpos_index, robot.qvel_index))
    resting, terms = actuation.resting[0], spec.terms or ()
    gain = (actuation.control(np.full((1, len(rows)), 0.01))[1][0] - resting)[rows] / 0.01
    bound = spec.joints[0].output_clip[1]
    kept = {term.name: np.array([name not in (term.zeroed or ()) for name in spec.joint_names]) for term in terms}
    command, velocity = np.array(session.command), np.zeros(6)

    infer = plain_network(network)

    def measure(term: Term, action: np.ndarray) -> Any:
        rotation = (data.site(term.site).xmat if term.site else data.xmat[robot.base]).reshape(3, 3)
        match term.kind:
            case "base_lin_vel" | "base_ang_vel" if term.site:
                mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_SITE, model.site(term.site).id, velocity, 1)
                return velocity[3:] if term.kind == "base_lin_vel" else velocity[:3]
            case "base_lin_vel":
                return data.qvel[:3] @ rotation
            case "base_ang_vel":
                return data.qvel[3:6]
            case "projected_gravity":
                return -rotation[2]
            case "command":
                return command
            case "joint_pos_rel":
                return (data.qpos[angles] - pose) * kept[term.name]
            case "joint_vel":
                return data.qvel[speeds]
            case "gait_phase":
                phase = 2 * np.pi * (data.time / term.period + np.array(term.phase_offsets or [0]))
                return np.concatenate([np.sin(phase), np.cos(phase)][:: -1 if term.cosine_first else 1])
            case "motion_command":
                frame = round(data.time * clip.fps)
                return np.concatenate([clip.qpos[frame, angles], clip.qvel[frame, speeds]])
            case "motion_anchor_ori":
                wanted = np.zeros(9)
                mujoco.mju_quat2Mat(wanted, clip.anchor_pose[round(data.time * clip.fps), 3:])
                return (data.body(clip.anchor).xmat.reshape(3, 3).T @ wanted.reshape(3, 3))[:, :2].ravel()
        return action

    def episode() -> None:
        data.qpos, data.qvel = start.qpos[0], start.qvel[0]
        mujoco.mj_forward(model, data)
        action, history = np.zeros(len(rows)), []
        for _ in range(round(PLAIN_SECONDS / simulation.period)):
            frame = [measure(term, action) * (term.scale or 1.0) for term in terms]
            history = [*(history[1:] if history else [frame] * (terms[0].history - 1)), frame]
            frames = history[::-1] if spec.history_order == "newest_first" else history
            groups = frames if spec.history_layout == "by_frame" else zip(*frames, strict=True)
            obs = np.concatenate([part for group in groups for part in group], dtype=np.float32)
            action, control = infer(obs[None])[0].clip(-bound, bound), resting.copy()
            control[rows] += gain * action
            if with_servos:
                data.ctrl = control
                mujoco.mj_step(model, data, substeps)
            for _ in range(0 if with_servos else substeps):
                torque = control - kp * data.qpos[own_angles] - kd * data.qvel[own_speeds]
                data.qfrc_applied[own_speeds] = np.minimum(np.maximum(torque, low), high)
                mujoco.mj_step(model, data)
        assert data.xmat[robot.base, 8] > 0.7, "the plain loop fell, so its time is not comparable"

    return episode


def rates(run: Callable[[], object], simulated: float) -> tuple[Any, np.ndarray]:
    """Run a function, and give its result with the simulated seconds for each second of CPU and of the clock."""
    cpu, clock = time.process_time(), time.perf_counter()
    result = run()
    return result, simulated / np.array([time.process_time() - cpu, time.perf_counter() - clock])


def command_cost(*options: str) -> tuple[float, float, float]:
    """Give the seconds by the clock, the CPU seconds and the peak MB of `sim2sim-rollout`, on Linux."""
    folder, began = POLICIES / "rllab-g1_23dof", time.perf_counter()
    program = Path(sysconfig.get_path("scripts")) / "sim2sim-rollout"
    child = subprocess.Popen([program, folder, "--robot", folder / "robot.xml", *options], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    index = yaml.safe_load((PUBLIC / "index.yaml").read_text())
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(index))
    parser.add_argument("--full", action="store_true")
    args = parser.parse_args()
    # A child's peak memory starts at its parent's, so these come before torch is imported.
    clock, cpu, _ = min(
        command_cost("--episodes", "1", "--seconds", "0.02", "--command", "0", "0", "0") for _ in range(5)
    )
    print(f"Start-up, with one step of an ONNX policy: {clock:.2f} s ({cpu:.2f} s of CPU)")
    print(f"Peak memory for 256 episodes of a G1 for 10 s: {command_cost('--episodes', '256')[2]:.0f} MB\n")
    print(
        "| Policy | Falls | Speed | Simulated s per CPU s | CPU, script | Clock, script | CPU, servos | Clock, servos |"
    )
    print("|---" * 8 + "|")
    ratios, seconds = [], 10 if args.full else 4
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            bundle = folder = POLICIES / name
            if (own := PUBLIC / f"{name}.yaml").exists():
                bundle = shutil.copy(own, shutil.copytree(folder, Path(scratch) / name) / "policy.yaml")
            session = prepare(bundle, folder / "robot.xml", overrides=index[name].get("set"))
        play = partial(sound_rollout, session, engine="mujoco")
        play(episodes=1, seconds=0.1)
        (_, result), ours = rates(partial(play, episodes=32, seconds=seconds), 32 * seconds)
        network = Path(session.spec.network) if bundle == folder else folder / Path(session.spec.network).name
        theirs = [rates(plain_loop(session, network, servos), PLAIN_SECONDS)[1] for servos in (False, True)]
        ratios.append((ours / theirs).ravel())
        speed = f"{result.mean_velocity[0]:.2f} m/s" if "speed" in index[name] else f"{result.error:.3f} rad"
        print(f"| {name} | {result.falls} | {speed} | {ours[0]:.0f} |", *(f"{x:.1f} |" for x in ratios[-1]), flush=True)
    print("| Mean | | | |", *(f"{statistics.mean(column):.1f} |" for column in zip(*ratios, strict=True)))


if __name__ == "__main__":
    main()
