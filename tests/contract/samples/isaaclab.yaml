env:
  seed: 3  # free
  decimation: 4  # warn
  episode_length_s: 12.0  # warn
  viewer:
    eye: [2.0, 2.0, 1.0]  # free
  sim:
    dt: 0.005  # warn
    gravity: [0.0, 0.0, -9.8]  # warn
    device: cuda:1  # free
    physics:
      num_substeps: 2  # free
  scene:
    num_envs: 64  # free
    terrain:
      terrain_type: generator  # warn
      terrain_generator:
        num_rows: 4  # free
    robot:
      joint_ordering: physx  # deny
      spawn:
        usd_path: robots/hopper.usd  # warn
        visual_material_path: paint  # free
      init_state:
        joint_pos:
          knee: -0.6  # deny
      actuators:
        leg:
          stiffness: 30.0  # warn
          armature: 0.02  # warn
    height_scanner:
      pattern_cfg:
        resolution: 0.2  # deny
      drift_range: [0.0, 0.1]  # free
    contact_forces:
      history_length: 2  # warn
  observations:
    policy:
      enable_corruption: true  # free
      joint_pos:
        func: hopper.mdp:joint_pos  # deny
        delay_max_lag: 2  # warn
  commands:
    hop:
      ranges:
        height: [0.1, 0.4]  # objective
      goal_visualizer_cfg:
        prim_path: /Visuals/Goal  # free
  rewards:
    effort:
      weight: -0.1  # objective
      params:
        asset_cfg:
          joint_names: [knee]  # warn
  # As in a direct env.
  observation_space: 11  # deny
  dof_vel_scale: 0.2  # deny
  rew_scale_alive: 0.5  # objective
  reset_dof_pos_noise: 0.1  # free
agent:
  max_iterations: 30  # free
  # As with rsl_rl.
  actor:
    rnn_type: gru  # deny
  # As with rl_games.
  params:
    network:
      mlp:
        d2rl: false  # deny
        initializer:
          name: default  # free
  # As with skrl.
  models:
    policy:
      output: ACTIONS  # deny
      initial_log_std: -1.0  # free
  # As with sb3.
  policy: MlpPolicy  # deny
  policy_kwargs:
    net_arch: [32, 32]  # deny
