"""The built-in lists: names that mean the same in any framework, in any letter case and with or without `_`."""

from hydra_sim2sim.contract.clauses import Clauses

OBJECTIVE = (
    # What it was rewarded for.
    "**.reward.scales",
    "**.rewards.scales",
    "**.reward_scales",
    "**.reward.*.weight",
    "**.rewards.*.weight",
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
    "**.obs_scales",
    "**.obs_history_len*",
    "**.observation_mode",
    "**.clip_obs",
    "**.clip_observations",
    # What its output means.
    "**.actions",
    "**.action_scale",
    "**.*_action_scale",
    "**.clip_actions",
    "**.action_clip_value",
    "**.control_type",
    "**.torque_control",
    "**.joint_names",
    "**.actuator_names",
    "**.dof_names",
    # The network.
    "**.actor.class_name",
    "**.policy.class_name",
    "**.hidden_dims",
    "**.*_hidden_dims",
    "**.*_hidden_dim",
    "**.mlp.units",
    "**.activation",
    "**.use_layer_norm",
    "**.empirical_normalization",
    "**.obs_normalization",
    "**.*_obs_normalization",
    "**.normalize_input",
    *OBJECTIVE,
)
"""A difference is never played."""

WARNING_LIST = (
    "**.ctrl_dt",
    "**.sim_dt",
    "**.sim.dt",
    "**.sim.fps",
    "**.decimation",
    "**.control_decimation",
    "**.control.stiffness",
    "**.control.damping",
    "**.actuators.*.stiffness",
    "**.actuators.*.damping",
    "**.simulate_action_latency",
    "**.base_height_target",
    "**.max_tilt_deg",
    "**.min_base_height",
    "**.gait_phase_init_mode",
    "**.default_angles",
    "**.keyframe",
    "**.*keyframe_name",
)
"""A difference is allowed, with a warning."""

ALLOWLIST = (
    "**.sim_backend",
    "**.scene",
    "**.play_steps",
    "**.commands.**.limits",
    "**.debug_vis",
    "**.observations.**.noise",
    "**.observations.**.enable_corruption",
    "**.domain_rand",
    "**.noise_config",
    # Randomization names joints, actions and observations without changing them. `.**.*` reaches every leaf.
    "**.domain_rand.**.*",
    "**.noise_config.**.*",
    "**.noise_scales.**.*",
    "**.randomization_params.**.*",
    "**.events.**.*",
)
"""A difference is the target's own business."""

GENERIC = Clauses(
    deny=DENYLIST,
    warn=WARNING_LIST,
    allow=ALLOWLIST,
    objective=OBJECTIVE,
    watch=("env", "task.env", "**.policy", "**.actor", "**.network"),
    free=("**.num_envs", "**.device", "**.seed"),
    weights=(
        "**.reward.scales.*",
        "**.rewards.scales.*",
        "**.reward_scales.*",
        "**.reward.*.weight",
        "**.rewards.*.weight",
    ),
    never_restore=("**.default_angles",),  # Each backend takes them from its own keyframe.
    control_period=(
        "**.ctrl_dt",
        "**.sim.dt * **.decimation",
        "**.sim_dt * **.decimation",
        "**.control_decimation / **.sim.fps",
    ),
    defaults={"**.observations.*.concatenate_dim": -1},
)
