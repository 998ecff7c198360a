policy_format: 1
network: policy.onnx
control_period: 0.02
joints: [FR_hip, FR_thigh, FR_calf, FL_hip, FL_thigh, FL_calf, RR_hip, RR_thigh, RR_calf, RL_hip, RL_thigh, RL_calf]
default_pose: {.*_hip: 0.0, .*_thigh: 0.8, .*_calf: -1.5}
kp: 35
kd: 0.5
action_scale: 0.25
terms:
  base_ang_vel: {scale: 0.25}
  projected_gravity:
  command:
  joint_pos_rel:
  joint_vel: {scale: 0.05}
  last_action:
  gait_phase: {period: 0.5, rest_below: 0.1}
