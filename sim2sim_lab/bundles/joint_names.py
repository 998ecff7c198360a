"""Unitree's joint names end in `_joint`, and those of the lab's robots do not. Both mean the same joint."""


def as_unitree_spells(joint: str) -> str:
    return joint.removesuffix("_joint") + "_joint"


def respelled(joints: list[str], model_joints: list[str]) -> list[str]:
    """The names as the model spells them. One that the model lacks stays as it is."""
    own = {as_unitree_spells(name): name for name in model_joints}
    return [name if name in model_joints else own.get(as_unitree_spells(name), name) for name in joints]
