ctrl_dt: 0.02  # warn
sim_dt: 0.005  # warn
action_repeat: 1  # warn
action_scale: 0.4  # deny
history_len: 2  # deny
Kp: 30.0  # warn
soft_joint_pos_limit_factor: 0.9  # warn
impl: warp  # free
njmax: 64  # free
lin_vel_x: [-0.5, 0.5]  # objective
reward_config:
  scales:
    upright: 0.5  # objective
  tracking_sigma: 0.3  # warn
noise_config:
  scales:
    gyro: 0.1  # free
push_config:
  enable: true  # free
