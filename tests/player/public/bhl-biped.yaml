policy_format: 1
network: policy_biped_50hz.onnx
control_period: 0.02
joints: [leg_left_hip_roll, leg_left_hip_yaw, leg_left_hip_pitch, leg_left_knee_pitch, leg_left_ankle_pitch,
  leg_left_ankle_roll, leg_right_hip_roll, leg_right_hip_yaw, leg_right_hip_pitch, leg_right_knee_pitch,
  leg_right_ankle_pitch, leg_right_ankle_roll]
default_pose: {.*hip_pitch: -0.2, .*knee_pitch: 0.4, .*ankle_pitch: -0.3, .*: 0}
kp: 20
kd: 2
force_limits: 5
action_scale: 0.25
terms: [command, base_ang_vel, projected_gravity, joint_pos_rel, joint_vel, last_action]
