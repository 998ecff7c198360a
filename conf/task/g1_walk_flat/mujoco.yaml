# @package _global_
sim_backend: mujoco

env:
  solver:
    integrator: implicitfast
    iterations: 10
