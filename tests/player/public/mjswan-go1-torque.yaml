policy_format: 1
network: decap.onnx
control_period: 0.005
timestep: 0.0025
joints: [FL_hip, FL_thigh, FL_calf, FR_hip, FR_thigh, FR_calf, RL_hip, RL_thigh, RL_calf, RR_hip, RR_thigh, RR_calf]
default_pose: {.L_hip: 0.1, .R_hip: -0.1, F._thigh: 0.8, R._thigh: 1.0, .*_calf: -1.5}
action_type: effort
action_scale: 8
terms:
  projected_gravity:
  command: {scale: [2, 2, 0.25]}
  joint_pos_rel:
  joint_vel: {scale: 0.05}
  last_action:
