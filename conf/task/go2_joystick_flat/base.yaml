# @package _global_
# What every backend shares. docs/reference/lab.md explains each key.
task_name: go2_joystick_flat

env:
  scene:
    model_file: go2
    default_keyframe_name: home
    feet: [FL_foot, FR_foot, RL_foot, RR_foot]
  ctrl_dt: 0.02
  sim_dt: 0.01
  episode_seconds: 10.0
  max_tilt_deg: 50.0
  min_base_height: 0.16
  reset_joint_noise: 0.1

  action_scale: 0.25
  simulate_action_latency: false
  control:
    kp: 35.0
    kd: 0.5

  observations:  # only what Unitree's runner computes, and in the same way
    actor:
      terms:
        base_ang_vel: {scale: 0.25}
        projected_gravity: {scale: 1.0}
        command: {scale: 1.0}
        joint_pos: {scale: 1.0}
        joint_vel: {scale: 0.05}
        last_action: {scale: 1.0}
        gait_clock: {scale: 1.0, rest_below: 0.1}

  critic_terms: [base_lin_vel]  # what the critic sees besides

  commands:
    resample_seconds: 5.0
    ranges:
      lin_vel_x: [-0.3, 1.0]
      lin_vel_y: [-0.3, 0.3]
      ang_vel_z: [-0.6, 0.6]

  gait:  # a trot: diagonal feet swing together
    period: 0.5
    offsets: [0.0, 0.5, 0.5, 0.0]
    swing_fraction: 0.5
    swing_height: 0.08

  reward:
    base_height_target: 0.3
    tracking_sigma: 0.1
    pose_weights: {"*_hip*": 1.0, "*_thigh*": 0.1, "*_calf*": 0.1}
    scales:
      alive: 2.0
      tracking_lin_vel: 2.5
      lin_vel_error: -3.0
      tracking_ang_vel: 1.0
      feet_height: 4.5
      feet_slip: -0.1
      lin_vel_z: -1.0
      ang_vel_xy: -0.03
      tilt: -5.0
      base_height: -50.0
      action_rate: -0.01
      pose: -1.0

  noise_config:
    base_ang_vel: 0.1
    projected_gravity: 0.02
    joint_pos: 0.01
    joint_vel: 0.5

  domain_rand:
    friction_scale: [0.7, 1.3]
    added_mass: [-0.5, 1.0]
    push_seconds: 5.0
    push_speed: 0.3
