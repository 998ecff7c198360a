policy_format: 1
network: T1.pt
control_period: 0.02
joints: [Left_Hip_Pitch, Left_Hip_Roll, Left_Hip_Yaw, Left_Knee_Pitch, Left_Ankle_Pitch, Left_Ankle_Roll,
  Right_Hip_Pitch, Right_Hip_Roll, Right_Hip_Yaw, Right_Knee_Pitch, Right_Ankle_Pitch, Right_Ankle_Roll]
default_pose: {.*Hip_Pitch: -0.2, .*Knee_Pitch: 0.4, .*Ankle_Pitch: -0.25, .*: 0}
kp: {.*Ankle.*: 50, .*: 200}
kd: {.*Ankle.*: 3, .*: 5}
action_scale: 1
output_clip: 1
terms:
  projected_gravity:
  base_ang_vel:
  command:
  gait_phase: {period: 1, cosine_first: true, rest_below: 0.00001}
  joint_pos_rel:
  joint_vel: {scale: 0.1}
  last_action:
