# rsl-rl's PPO.
name: ppo
num_envs: 192
num_steps_per_env: 12 # in each iteration
max_iterations: 190
save_interval: 100
num_threads: 1 # torch's
mirror: true # learn from the left-right mirror image of each step too, if the task has one
ppo_learning_rate: 2.5e-3 # here, so that a task can set it without reaching the other trainers

obs_normalization: true
policy:
  hidden_dims: [64, 64]
  activation: elu
  init_std: 0.6

learner: # arguments of rsl_rl.algorithms.PPO
  num_learning_epochs: 3
  num_mini_batches: 3
  learning_rate: ${algo.ppo_learning_rate}
  schedule: linear # falls to a tenth in the second half; or rsl-rl's fixed or adaptive
  desired_kl: 0.05 # of the adaptive schedule
  gamma: 0.97
  lam: 0.85
  entropy_coef: 0.0
