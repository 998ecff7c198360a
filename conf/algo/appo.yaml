# unilab-rl's asynchronous PPO: a second process collects while this one learns.
name: appo
num_envs: 256
num_steps_per_env: 24 # in each rollout
num_staged_rollouts: 2 # an iteration learns from this many of the latest rollouts
max_iterations: 300
save_interval: 100
num_threads: 1 # torch's, in each process

obs_normalization: true
policy:
  hidden_dims: [128, 128]
  activation: elu
  init_std: 0.6

learner: # arguments of uni_rl.algos.appo.learner.APPOLearner
  num_learning_epochs: 2
  num_mini_batches: 8
  learning_rate: 1.0e-3
  schedule: adaptive
  desired_kl: 0.02
  gamma: 0.97
  entropy_coef: 0.003
