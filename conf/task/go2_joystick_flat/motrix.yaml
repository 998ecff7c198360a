# @package _global_
sim_backend: motrix

env:
  solver_iterations: 30
