# rsl-rl's PPO.
name: ppo
num_envs: 256
num_steps_per_env: 16 # in each iteration
max_iterations: 300
save_interval: 100
num_threads: 1 # torch's

obs_normalization: true
policy:
  hidden_dims: [128, 128]
  activation: elu
  init_std: 0.6

learner: # arguments of rsl_rl.algorithms.PPO
  num_learning_epochs: 3
  num_mini_batches: 4
  learning_rate: 1.0e-3
  schedule: adaptive
  desired_kl: 0.05
  gamma: 0.97
  lam: 0.85
  entropy_coef: 0.001
