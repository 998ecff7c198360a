# The gains are the model's.
policy_format: 1
network: g1_policy.onnx
control_period: 0.02
joints: [left_hip_pitch, left_hip_roll, left_hip_yaw, left_knee, left_ankle_pitch, left_ankle_roll,
  right_hip_pitch, right_hip_roll, right_hip_yaw, right_knee, right_ankle_pitch, right_ankle_roll,
  waist_yaw, waist_roll, waist_pitch,
  left_shoulder_pitch, left_shoulder_roll, left_shoulder_yaw, left_elbow, left_wrist_roll, left_wrist_pitch,
  left_wrist_yaw, right_shoulder_pitch, right_shoulder_roll, right_shoulder_yaw, right_elbow, right_wrist_roll,
  right_wrist_pitch, right_wrist_yaw]
default_pose: {.*hip_pitch: -0.312, .*knee: 0.669, .*ankle_pitch: -0.363, waist_pitch: 0.073, .*shoulder_pitch: 0.2,
  left_shoulder_roll: 0.2, right_shoulder_roll: -0.2, .*elbow: 0.6, .*: 0}
action_scale: 0.5
terms:
  base_lin_vel: {site: imu_in_pelvis}
  base_ang_vel: {site: imu_in_pelvis}
  projected_gravity: {site: imu_in_pelvis}
  command:
  joint_pos_rel:
  joint_vel:
  last_action:
  gait_phase: {period: 0.66667, phase_offsets: [0, 0.5], cosine_first: true}
