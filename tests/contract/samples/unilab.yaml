training:
  task_name: Hopper
  sim_backend: mujoco  # free
  play_only: true  # free
  wandb_project: hops  # free
algo:
  load_run: "-1"  # free
  num_envs: 64  # free
  actor:
    hidden_dims: [32, 32]  # deny
    distribution_cfg:
      std_type: log  # deny
      init_std: 0.8  # free
  algo_params:
    actor_num_blocks: 2  # deny
    critic_lr: 0.001  # free
env:
  ctrl_dt: 0.02  # warn
  max_episode_seconds: 10.0  # warn
  newton_njmax: 64  # free
  scene:
    model_file: robots/hopper.xml  # warn
    primary_entity: robot  # free
    entities:
      robot:
        root_body_name: trunk  # warn
        joint_names: [hip, knee]  # deny
  sensor:
    gyro: trunk_gyro  # deny
  control_config:
    Kp: 30.0  # warn
  noise_config:
    level: 0.5  # free
    obs_history_length: 4  # deny
  commands:
    hop:
      ranges:
        height: [0.1, 0.4]  # objective
      params:
        motion_file: clips/hop.npz  # deny
        anchor_body_name: trunk  # deny
        joint_position_range: [-0.1, 0.1]  # free
  events:
    pd_gains:
      params:
        kd_range: [0.4, 0.6]  # warn
    push:
      params:
        force: 20.0  # free
reward:
  height:
    weight: 2.0  # objective
    params:
      sigma: 0.3  # warn
