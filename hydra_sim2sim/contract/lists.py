"""The built-in lists: names that mean the same in any framework, in any letter case and with or without `_`."""

from hydra_sim2sim.contract.clauses import Clauses

_WEIGHTS = (
    "**.reward.scales.*",
    "**.rewards.scales.*",
    "**.reward_config.scales.*",
    "**.reward_scales.*",
    "**.reward_weights.*",
    "**.reward.*.weight",
    "**.rewards.*.weight",
)

_COMMAND_AXES = ("lin_vel_x", "lin_vel_y", "ang_vel_z", "ang_vel_yaw", "ang_vel_range")
_STEPS = ("sim.dt", "sim_dt", "physics_dt", "timestep")
_STEP_COUNTS = ("decimation", "control_decimation", "frame_skip", "n_substeps", "action_repeat")
_ENVS = ("env", "env_cfg", "env_config", "env_kwargs", "environment", "task.env")
_ENGINES = ("backend", "simulator", "engine", "physics_engine", "sim_type")

OBJECTIVE = (
    # What it was rewarded for.
    *(text.removesuffix(".*") for text in _WEIGHTS),
    "**.env.**.*_reward_scale",
    "**.env.**.*_penalty_scale",
    # The commands that it has seen.
    "**.commands.**.ranges",
    "**.commands.**.vel_limit",
    "**.commands.**.*sampl*",
    "**.commands.**.rel_*_envs",
    "**.commands.**.*_prob",
    "**.commands.**.heading_command",
    "**.commands.**.heading_range",
    *(f"**.{group}.{axis}*" for group in ("commands", "command_cfg") for axis in _COMMAND_AXES),
    "**.*command_ranges",
    "**.sampling_mode",
)
"""The denied keys that change what the policy was trained for, and not its inputs, outputs or network."""

_ALGORITHM = ("**.algo.algo", "**.algo.name", "**.algorithm.name", "**.algo_name", "**.algorithm_name")
"""Keys that say which algorithm it is. The program that runs has been chosen by then, so they are never restored."""

ALGORITHM_NAMES = (
    *_ALGORITHM,
    *(f"{parent}{name}" for parent in ("", "train*.", "agent.", "runner.") for name in ("algo", "algorithm")),
    *(f"{parent}._target_" for parent in ("agent", "algo", "algorithm")),
    "agent.name",
)
"""Two different texts at one of these are two algorithms. A list cannot deny them all, as some may be sections."""

DENYLIST = (
    # What the policy sees.
    "**.obs_groups",
    "**.*_observation_group",
    "**.observations",
    "**.observations.*.terms.*",  # even a term that is called `scene` or `noise`
    "**.obs_dict",
    "**.observation_mode",
    "**.observation_type",
    "**.obs_type",
    "**.*_obs_key",
    "**.num_observations",
    "**.num_obs",
    "**.observation_size",
    "**.sensor.gyro",
    "**.sensor.upvector",
    "**.sensor.local_linvel",
    "**.clip_obs",
    "**.clip_observations",
    # How each input is scaled.
    "**.*obs_scale",
    "**.*obs_scales",
    "**.observation_scale*",
    "**.lin_vel_scale",
    "**.ang_vel_scale",
    "**.linear_velocity_scale",
    "**.angular_velocity_scale",
    "**.dof_pos*_scale",
    "**.dof_vel*_scale",
    "**.joint_pos_scale",
    "**.joint_vel_scale",
    "**.height_measurement*_scale",
    "**.command_scale",
    "**.commands_scale",
    "**.cmd_scale",
    # How much of the past it sees.
    "**.history_len",
    "**.history_length",
    "**.observations.*.**.history_length",  # even of a term that is named after a contact sensor
    "**.history_steps",
    "**.*obs_history*",
    "**.observation*_history*",
    "**.action_history*",
    "**.num_*history*",
    "**.*frame_stack",
    # The motion that it tracks.
    "**.motion_file",
    "**.motion_files",
    "**.motion_path",
    "**.motion_clip",
    # The pose from which joint angles and actions are measured.
    "**.default_joint_angles",
    "**.default_joint_pos",
    "**.default_joint_positions",
    "**.default_dof_pos",
    "**.default_pose",
    "**.default_qpos",
    "**.init_state.joint_pos",
    # What its output means.
    "**.actions",
    "**.actions.**.kp",  # Gains are only warned about, except as part of an action.
    "**.actions.**.kd",
    "**.num_actions",
    "**.action_size",
    "**.*action_scale*",
    "**.normalize_action",
    "**.clip_actions*",
    "**.action_clip_value",
    "**.control_type",
    "**.ctrl_type",
    "**.torque_control",
    "**.joint_names",
    "**.actuator_names",
    "**.dof_names",
    "**.joint_mapping",
    "**.joint_ids_map",
    # The network.
    "**.actor.class_name",
    "**.policy.class_name",
    "**.*hidden_dims",
    "**.*_hidden_dim",
    "**.*hidden_layer_sizes",
    "**.*hidden_size",
    "**.*hidden_sizes",
    "**.hidden_units",
    "**.hidden_layers",
    "**.num_layers",
    "**.n_layers",
    "**.use_lstm",
    "**.use_gru",
    "**.use_rnn",
    "**.mlp.units",
    "**.activation",
    "**.use_layer_norm",
    "**.rnn_type",
    "**.rnn_num_layers",
    "**.cnn_cfg",
    "**.distribution_cfg.class_name",
    "**.*std_type",
    "**.state_dependent_std",
    "**.params.network",  # rl_games
    "**.params.model.name",
    "**.net_arch",  # Stable-Baselines3
    "**.activation_fn",
    "**.squash_output",
    "**.empirical_normalization",
    "**.*obs_normalization",
    "**.normalize_input",
    "**.normalize_obs",
    "**.normalize_observations",
    *_ALGORITHM,
    *OBJECTIVE,
)
"""A difference is never played."""

WARNING_LIST = (
    # The time steps.
    "**.ctrl_dt",
    "**.control_dt",
    "**.sim.fps",
    *(f"**.{name}" for name in (*_STEPS, *_STEP_COUNTS)),
    # The gains.
    "**.kp",
    "**.kd",
    "**.kps",
    "**.kds",
    "**.rl_kp",
    "**.rl_kd",
    "**.p_gain",
    "**.d_gain",
    "**.p_gains",
    "**.d_gains",
    "**.joint_stiffness",
    "**.joint_damping",
    "**.control*.stiffness",
    "**.control*.damping",
    "**.actuators.*.stiffness",
    "**.actuators.*.damping",
    # Latency, thresholds and the first pose.
    "**.simulate_action_latency",
    "**.observations.**.delay_*",
    "**.base_height_target",
    "**.max_tilt_deg",
    "**.min_base_height",
    "**.gait_phase_init_mode",
    "**.default_angles",
    "**.keyframe",
    "**.*keyframe_name",
    # Denied names, in places where the policy does not see them.
    *(
        f"**.{terms}.*.params.**.{kind}_names"
        for terms in ("reward*", "terminations")
        for kind in ("joint", "actuator")
    ),
    "**.*contact*.history_length",
    "**.sensors.*.history_length",
)
"""A difference is allowed, with a warning."""

ALLOWLIST = (
    "**.sim_backend",
    "**.scene",
    "**.play_steps",
    "**.commands.**.limits",
    "**.debug_vis",
    "**.observations.*.nan_policy",
    "**.observations.*.nan_check_per_term",
    # How the weights are first drawn, in rl_games.
    "**.params.network.**.initializer",
    "**.params.network.**.regularizer",
    "**.params.network.**.mu_init",
    "**.params.network.**.sigma_init",
    # Noise and randomization.
    "**.observations.**.noise",
    "**.observations.**.enable_corruption",
    "**.domain_rand",
    "**.noise_config",
    # Only what is inside these is allowed, since an observation term may have such a name.
    "**.noise_scales.**.*",
    "**.randomization_params.**.*",
    "**.events.**.*",
    "**.curriculum.**.*",
)
"""A difference is the target's own business."""

WATCHED = (
    *_ENVS,
    *(f"env.{engine}.*" for engine in _ENGINES),  # Which engine it is, is free. What is set inside it is not.
    *("**.policy", "**.actor", "**.network", "**.network_factory"),
    "**.normalize_value",  # In rl_games, it decides what a checkpoint holds.
)
"""The env and the policy's network. A key inside them that no list names behaves as a warned key."""

FREE = (
    # Where and how many.
    "**.*num_envs",
    "**.n_envs",
    "**.num_worlds",
    "**.nworld",
    "**.num_workers",
    "**.num_procs",
    "**.env_spacing",
    "**.*device",
    "**.*device_id",
    "**.gpu",
    "**.gpu_id",
    "**.use_gpu",
    "**.use_cuda",
    "**.port",
    "**.*num_threads",
    "**.nthread",
    "**.*seed",
    # Rendering and logging.
    "**.render*",
    "**.headless",
    "**.viewer",
    "**.show_viewer",
    "**.gui",
    "**.use_gui",
    "**.visualize",
    "**.*_video",
    "**.video",
    "**.video_*",
    "**.*debug_vis",
    "**.debug",
    "**.verbose",
    "**.log_dir",
    "**.log_interval",
    "**.logger",
    "**.logging",
    "**.metrics",
    "**.recorders",
    "**.nan_guard",
    # An engine's own settings.
    *(f"**.{engine}" for engine in _ENGINES),
    *(f"**.{engine}.{name}" for engine in _ENGINES for name in ("name", "_target_")),
    "**.physx",
    "**.flex",
    "**.solver*",
    "**.integrator",
    "**.iterations",
    "**.ls_iterations",
    "**.impratio",
    "**.nconmax",
    "**.njmax",
    # Randomization, and what shapes only the course of training.
    "**.*noise*",
    "**.*randomiz*",
    "**.events",
    "**.*curriculum*",
    "**.init_std",
    "**.initial_log_std",
    "**.log_std_init",
    "**.ortho_init",
    "**.optimizer*",
    "**.learning_rate",
)
"""What is plainly the target's, even there. Unlike `ALLOWLIST`, it never frees a key inside a denied one."""

ALLOWED_WHOLE = (
    *(text for text in ALLOWLIST if text != "**.scene"),
    *("**.*randomization*", "**.randomiz*", "**.noise", "**.*_noise", "**.noise_model", "**.*_curriculum"),
)
"""Where one of these is the target's own, the generic lists protect nothing inside it. `scene` holds the robot."""

GENERIC = Clauses(
    deny=DENYLIST,
    warn=WARNING_LIST,
    allow=ALLOWLIST,
    objective=OBJECTIVE,
    watch=WATCHED,
    free=FREE,
    weights=(*_WEIGHTS, "**.env.**.*_reward_scale"),
    never_restore=(*_ALGORITHM, "**.default_angles"),  # Each backend takes those angles from its own keyframe.
    control_period=(
        "**.ctrl_dt * **.action_repeat",
        "**.ctrl_dt",
        "**.control_dt",
        *(f"**.{step} * **.{count}" for step in _STEPS for count in _STEP_COUNTS),
        "**.control_decimation / **.sim.fps",
    ),
    defaults={"**.observations.*.concatenate_dim": -1, "**.params": {}, "**.*kwargs": {}},
)
