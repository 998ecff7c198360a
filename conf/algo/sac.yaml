# unilab-rl's soft actor-critic, with distributional critics.
name: sac
num_envs: 64
num_steps_per_env: 24 # in each iteration; each step is followed by updates
num_updates_per_step: 2 # of the critics; the actor gets one
batch_size: 256
replay_size: 200000 # transitions
max_iterations: 300
save_interval: 100
num_threads: 1 # torch's

obs_normalization: true
policy:
  actor_hidden_dim: 128 # three layers, each half as wide as the one before
  use_layer_norm: true
  action_limit: 2.0 # actions are squashed to within this

learner: # arguments of uni_rl.algos.sac.learner.SACLearner
  critic_hidden_dim: 256
  num_atoms: 51
  v_min: 0.0 # the critics' range must hold the discounted returns
  v_max: 5.0
  gamma: 0.95
  tau: 0.05
  actor_lr: 1.0e-3
  critic_lr: 1.0e-3
  alpha_lr: 1.0e-3
  alpha_init: 0.001
  target_entropy_ratio: 0.0
