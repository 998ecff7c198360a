# The gains and the default pose are the model's.
policy_format: 1
network: go1_policy.onnx
control_period: 0.02
joints: [FR_hip, FR_thigh, FR_calf, FL_hip, FL_thigh, FL_calf, RR_hip, RR_thigh, RR_calf, RL_hip, RL_thigh, RL_calf]
action_scale: 0.5
terms:
  base_lin_vel: {site: imu}
  base_ang_vel: {site: imu}
  projected_gravity: {site: imu}
  joint_pos_rel:
  joint_vel:
  last_action:
  command:
