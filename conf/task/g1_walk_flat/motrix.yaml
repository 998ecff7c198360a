# @package _global_
sim_backend: motrix

env:
  solver:
    iterations: 30
