task_name: ${task.name}
checkpoint: ""  # free
headless: true  # free
task:
  name: Hopper
  env:
    numEnvs: 64  # free
    enableDebugVis: true  # free
    controlFrequencyInv: 2  # warn
    controlType: joint_tor  # deny
    powerScale: 0.8  # deny
    terminationHeight: 0.2  # warn
    energyCost: 0.02  # objective
    startPositionNoise: 0.05  # free
    defaultJointAngles:
      knee: -0.6  # deny
    learn:
      dofVelocityScale: 0.1  # deny
      torqueRewardScale: -0.001  # objective
  sim:
    dt: 0.01  # warn
    gravity: [0.0, 0.0, -9.8]  # warn
    physx:
      contact_offset: 0.01  # free
  task:
    randomize: true  # free
train:
  params:
    network:
      rnn:
        units: 64  # deny
    config:
      normalize_input: true  # deny
      horizon_length: 8  # free
