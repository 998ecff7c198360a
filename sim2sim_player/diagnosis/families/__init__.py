"""The suspected causes. Each file has one family, and one function that gives its repairs for a suspect."""

from sim2sim_player.diagnosis.families import (
    actions,
    gains,
    joint_order,
    joint_signs,
    joint_values,
    model,
    own_terms,
    term_order,
    terms,
    timing,
)

FAMILIES = {
    "joint order": joint_order.repairs,
    "default pose and other lists": joint_values.repairs,
    "joint signs": joint_signs.repairs,
    "action scale, type and clips": actions.repairs,
    "term order": term_order.repairs,
    "term scales, signs and frames": terms.repairs,
    "registered terms": own_terms.repairs,
    "history, rate and clock": timing.repairs,
    "gains": gains.repairs,
    "the model": model.repairs,
}
"""Of two repairs that come to the same, the earlier is kept."""
