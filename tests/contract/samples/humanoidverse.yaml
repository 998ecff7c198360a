num_envs: 64  # free
algo:
  config:
    gamma: 0.98  # free
    module_dict:
      actor:
        input_dim: [actor_obs]  # deny
env:
  _target_: hopper.Env  # deny
  config:
    robot: ${robot}
    simulator: ${simulator}
    save_rendering_dir: films  # free
    termination:
      terminate_by_contact: true  # warn
robot:
  dof_effort_limit_list: [20.0, 30.0]  # warn
  init_state:
    default_joint_angles:
      knee: -0.6  # deny
  control:
    stiffness:
      knee: 30.0  # warn
  motion:
    motion_file: clips/hop.pkl  # deny
obs:
  obs_dict:
    actor_obs: [dof_pos, short_history]  # deny
  obs_auxiliary:
    short_history:
      dof_pos: 3  # deny
  noise_scales:
    dof_pos: 0.02  # free
rewards:
  reward_scales:
    upright: 0.5  # objective
  desired_base_height: 0.5  # warn
simulator:
  _target_: hopper.Genesis  # free
  config:
    sim:
      fps: 200  # warn
      control_decimation: 4  # warn
      substeps: 2  # free
