"""The built-in lists: names that mean the same in any framework, in any letter case and with or without `_`."""

from hydra_sim2sim.contract.clauses import Clauses

_WEIGHTS = (
    "**.reward.scales.*",
    "**.rewards.scales.*",
    "**.reward_config.scales.*",
    "**.reward_scales.*",
    "**.reward.*.weight",
    "**.rewards.*.weight",
)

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
    "**.*command_ranges",
    "**.sampling_mode",
)
"""The denied keys that change what the policy was trained for, and not its inputs, outputs or network."""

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
    *OBJECTIVE,
)
"""A difference is never played."""

WARNING_LIST = (
    # The time steps.
    "**.ctrl_dt",
    "**.control_dt",
    "**.sim_dt",
    "**.physics_dt",
    "**.sim.dt",
    "**.sim.fps",
    "**.decimation",
    "**.control_decimation",
    "**.action_repeat",
    "**.frame_skip",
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
    # They name joints, actions and observations without changing them. `.**.*` reaches every leaf.
    "**.domain_rand.**.*",
    "**.noise_config.**.*",
    "**.noise_scales.**.*",
    "**.randomization_params.**.*",
    "**.events.**.*",
    "**.curriculum.**.*",
)
"""A difference is the target's own business."""

WATCHED = ("env", "task.env", "**.policy", "**.actor", "**.network", "**.network_factory")
"""The env and the policy's network. A key inside them that no list names behaves as a warned key."""

FREE = (
    # Where and how many.
    "**.*num_envs",
    "**.env_spacing",
    "**.*device",
    "**.*device_id",
    "**.*num_threads",
    "**.nthread",
    "**.*seed",
    # Rendering and logging.
    "**.render*",
    "**.headless",
    "**.viewer",
    "**.*debug_vis",
    "**.verbose",
    "**.log_dir",
    "**.log_interval",
    "**.logger",
    "**.logging",
    "**.metrics",
    "**.recorders",
    "**.nan_guard",
    # An engine's own settings.
    "**.backend",
    "**.physics_engine",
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

GENERIC = Clauses(
    deny=DENYLIST,
    warn=WARNING_LIST,
    allow=ALLOWLIST,
    objective=OBJECTIVE,
    watch=WATCHED,
    free=FREE,
    weights=(*_WEIGHTS, "**.env.**.*_reward_scale"),
    never_restore=("**.default_angles",),  # Each backend takes them from its own keyframe.
    control_period=(
        "**.ctrl_dt",
        "**.control_dt",
        "**.sim.dt * **.decimation",
        "**.sim_dt * **.decimation",
        "**.control_decimation / **.sim.fps",
    ),
    defaults={"**.observations.*.concatenate_dim": -1},
)
