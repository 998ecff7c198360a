"""Time `check_env` on a stock UniLab run, beside making the env that it checks. Run it in UniLab's venv.

python benchmarks/live_env.py logs/rsl_rl_ppo/G1WalkFlat/A
"""

import contextlib
import logging
import sys
import time

import torch
from omegaconf import OmegaConf
from unilab.base.config_adapter import EnvConfigAdapter, create_env

import hydra_sim2sim
from hydra_sim2sim.runs import open_run


def main(runs: list[str]) -> None:
    logging.getLogger("hydra_sim2sim").setLevel(logging.ERROR)
    torch.optim.Adam([torch.zeros(1, requires_grad=True)])  # As in play. It imports torch's compiler, which we use too.
    print("| Task | Backend | Making the env, s of CPU | The check, s of CPU |\n|---|---|---|---|")
    for run in runs:
        cfg = OmegaConf.create(open_run(run).config)
        for backend in ("motrix", "mujoco"):
            override, start = EnvConfigAdapter(cfg, root_dir=".").build_task_env_cfg_override(), time.process_time()
            env = create_env(cfg, num_envs=16, env_cfg_override=override, sim_backend=backend)
            made = time.process_time()
            with contextlib.closing(env), contextlib.suppress(hydra_sim2sim.CrossBackendIncompatibleError):
                hydra_sim2sim.check_env(run, env)
            print(f"| {cfg.training.task_name} | {backend} | {made - start:.2f} | {time.process_time() - made:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1:])
