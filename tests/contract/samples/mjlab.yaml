env:
  decimation: 4  # warn
  sim:
    njmax: 64  # free
    mujoco:
      timestep: 0.005  # warn
      ls_iterations: 8  # free
  scene:
    num_envs: 64  # free
    entities:
      robot:
        sort_actuators: true  # deny
        init_state:
          joint_pos:
            knee: -0.6  # deny
        articulation:
          actuators:
            - effort_limit: 20.0  # warn
    sensors:
      - name: scan  # warn
        pattern:
          resolution: 0.2  # deny
        viz:
          show_rays: true  # free
  observations:
    actor:
      nan_policy: warn  # free
      terms:
        joint_pos:
          history_length: 3  # deny
  commands:
    motion:
      motion_file: clips/hop.npz  # deny
      body_names: [trunk, foot]  # deny
      joint_position_range: [-0.1, 0.1]  # free
  rewards:
    upright:
      weight: 0.5  # objective
agent:
  save_interval: 10  # free
  actor:
    rnn_num_layers: 2  # deny
