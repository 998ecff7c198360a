# @package _global_
# What every backend shares. docs/reference/lab.md explains each key.
task_name: g1_walk_flat

algo:
  max_iterations: 560  # a biped takes longer
  ppo_learning_rate: 1.5e-3

env:
  scene:
    model_file: g1
    default_keyframe_name: home
    feet: [left_foot, right_foot]
  ctrl_dt: 0.02
  sim_dt: 0.01
  episode_seconds: 10.0
  max_tilt_deg: 40.0
  min_base_height: 0.55
  reset_joint_noise: 0.05

  action_scale:  # small above the hips, where exploration would only shake the robot
    "*_hip_pitch*": 0.45
    "*_hip_roll*": 0.2
    "*_hip_yaw*": 0.2
    "*_knee*": 0.45
    "*_ankle_*": 0.25
    "waist_*": 0.05
    "*_shoulder_*": 0.05
    "*_elbow*": 0.05
    "*_wrist_*": 0.05
  simulate_action_latency: false
  control:
    kp:
      "*_hip_pitch*": 150.0
      "*_hip_roll*": 150.0
      "*_hip_yaw*": 60.0
      "*_knee*": 200.0
      "*_ankle_pitch*": 100.0
      "*_ankle_roll*": 40.0
      "waist_yaw*": 60.0
      "waist_roll*": 150.0
      "waist_pitch*": 150.0
      "*_shoulder_*": 25.0
      "*_elbow*": 25.0
      "*_wrist_*": 10.0
    kd:
      "*_hip_*": 5.0
      "*_knee*": 6.0
      "*_ankle_*": 3.0
      "waist_*": 8.0
      "*_shoulder_*": 3.0
      "*_elbow*": 3.0
      "*_wrist_*": 1.0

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
      lin_vel_y: [-0.2, 0.2]
      ang_vel_z: [-0.4, 0.4]

  gait:
    period: 0.64
    offsets: [0.0, 0.5]
    swing_fraction: 0.45
    swing_height: 0.09

  reward:
    base_height_target: 0.76
    tracking_sigma: 0.15
    pose_weights:  # loose on the joints that stride
      "*_hip_pitch*": 0.05
      "*_hip_roll*": 1.0
      "*_hip_yaw*": 0.5
      "*_knee*": 0.05
      "*_ankle_*": 0.3
      "waist_*": 5.0
      "*_shoulder_*": 1.5
      "*_elbow*": 1.0
      "*_wrist_*": 1.0
    scales:
      alive: 0.5
      tracking_lin_vel: 2.5
      lin_vel_error: -2.0
      tracking_ang_vel: 2.5
      feet_height: 6.0
      feet_slip: -0.2
      lin_vel_z: -0.5
      ang_vel_xy: -0.03
      tilt: -4.0
      base_height: -20.0
      action_rate: -0.003
      pose: -1.0

  noise_config:
    base_ang_vel: 0.1
    projected_gravity: 0.02
    joint_pos: 0.01
    joint_vel: 0.5

  domain_rand:
    friction_scale: [0.7, 1.3]
    added_mass: [-1.0, 1.0]
    push_seconds: 5.0
    push_speed: 0.2
