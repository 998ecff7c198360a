# @package _global_
sim_backend: mujoco

env:
  solver:
    integrator: discrete  # at this time step, implicitfast lets a foot on stiff servos sink and rock
    iterations: 10
