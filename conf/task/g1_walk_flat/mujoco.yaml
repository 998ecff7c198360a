# @package _global_
sim_backend: mujoco

env:
  solver_iterations: 10
