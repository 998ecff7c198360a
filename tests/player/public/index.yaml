# Other people's policies in ../shared, for the tests and the benchmark.
# `speed` is what an independent player measured at 0.5 m/s, and `set` is what the published files leave out.
# One with a NAME.yaml in this folder is in no known format, and plays from that file.
rlgym-g1: {speed: 0.48}
rlgym-h1: {speed: 0.46}
rlsar-go2-himloco: {speed: 0.44}
rlsar-go2-robot_lab: {speed: 0.45}
rlsar-go2w-robot_lab:
  speed: 0.46
  set:
    joints: [FR_hip, FR_thigh, FR_calf, FL_hip, FL_thigh, FL_calf, RR_hip, RR_thigh, RR_calf, RL_hip, RL_thigh, RL_calf,
      FR_wheel, FL_wheel, RR_wheel, RL_wheel]
leggedlab-g1: {speed: 0.48}
isaaclab-h1: {speed: 0.48}
rllab-g1_23dof: {speed: 0.48}
rllab-g1-mimic: {set: {motion.fps: 60, motion.start: 2.8}}
mjlab-anymal_c: {speed: 0.40, set: {control_period: 0.02}}
booster-t1: {speed: 0.47}
bhl-biped: {speed: 0.50}
playground-go1: {speed: 0.51}
playground-g1: {speed: 0.60}
mjswan-go1-torque: {speed: 0.33}
