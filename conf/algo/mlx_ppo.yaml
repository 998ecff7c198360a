# The lab's own PPO on MLX. MLX multiplies matrices slowly on Linux CPUs, hence the small network.
name: mlx_ppo
num_envs: 128
num_steps_per_env: 24 # in each iteration
max_iterations: 400
save_interval: 100

obs_normalization: true
policy:
  hidden_dims: [64, 64]
  activation: relu
  init_std: 0.6

learner:
  num_learning_epochs: 3
  num_mini_batches: 6
  learning_rate: 1.5e-3 # falls linearly to a tenth
  clip_param: 0.2
  max_grad_norm: 1.0
  gamma: 0.97
  lam: 0.85
  entropy_coef: 0.003
