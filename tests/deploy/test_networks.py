"""A network is more than two widths: its inputs, its normalizer, its clip and its memory."""

import pytest

onnx, np = pytest.importorskip("onnx"), pytest.importorskip("numpy")
node = onnx.helper.make_node


def rewired(file, before=(), after=(), inputs=(), **constants):
    """Put nodes before the layer, from `obs` to `x`, and after it, from `y` to `actions`."""
    model = onnx.load(file)
    layer = node("MatMul", ["x" if before else "obs", "w"], ["y" if after else "actions"])
    del model.graph.node[:]
    model.graph.node.extend([*before, layer, *after])
    model.graph.input.extend(onnx.helper.make_tensor_value_info(name, 1, [1, 1, 4]) for name in inputs)
    for name, value in constants.items():
        array = np.asarray(value)
        array = array.astype("float32") if array.dtype.kind == "f" else array
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, file)


NORMALIZER = [node("Sub", ["obs", "mean"], ["centred"]), node("Div", ["centred", "std"], ["x"])]
AGENTS = ["actor: {{obs_normalization: {}}}", "policy: {{actor_obs_normalization: {}}}", "empirical_normalization: {}"]


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize("exported", [False, True])
def test_the_export_normalizes_if_training_did(policy, check, tmp_path, agent, trained, exported):
    policy.mjlab(tmp_path).with_name("agent.yaml").write_text(agent.format(trained))
    rewired(policy.onnx(tmp_path), NORMALIZER * exported, mean=[0.5] * policy.inputs, std=[2.0] * policy.inputs)
    found = check(tmp_path)
    assert (found.keys, "normalizer" in found.checked) == (["normalizer"] * (trained != exported), True)


@pytest.mark.parametrize("before", [NORMALIZER, [node("Mul", ["obs", "std"], ["x"])]])
def test_a_scale_alone_may_or_may_not_be_a_normalizer(policy, check, tmp_path, before):
    policy.mjlab(tmp_path).with_name("agent.yaml").write_text("empirical_normalization: false")
    rewired(policy.onnx(tmp_path), before, mean=[0.0] * policy.inputs, std=[2.0] * policy.inputs)
    found = check(tmp_path)
    assert (found.keys, "normalizer" in found.unchecked) == ([], True)


@pytest.mark.parametrize(("normalizes", "keys"), [(True, ["normalizer"]), (False, [])])
def test_a_stock_unilab_export_that_lacks_its_normalizer_is_found(policy, check, tmp_path, normalizes, keys):
    policy.unilab(tmp_path, normalizes)
    policy.onnx(tmp_path, name="policy.onnx")
    found = check(tmp_path)
    assert (found.keys, {"input_width", "output_width"} <= set(found.checked)) == (keys, True)


@pytest.mark.parametrize(
    "after",
    [
        [node("Clip", ["y", "low", "high"], ["actions"])],
        [node("Max", ["y", "lows"], ["z"]), node("Min", ["z", "high"], ["actions"])],
    ],
)
@pytest.mark.parametrize(("trained", "differs"), [("3.0", False), ("1.0", True), ("null", True)])
def test_a_trailing_clip_counts_as_the_actions(policy, check, tmp_path, after, trained, differs):
    policy.isaac_lab(tmp_path).with_name("agent.yaml").write_text(f"clip_actions: {trained}")
    policy.unitree(tmp_path)
    rewired(policy.onnx(tmp_path), after=after, low=-3.0, high=3.0, lows=[-3.0] * 12)
    found = check(tmp_path)
    assert {key.partition(".")[0] for key in found.keys} == ({"action_clip"} if differs else set())
    assert ("deploy.yaml:" in found.text, "network.output" in found.unchecked) == (False, False)


@pytest.mark.parametrize(
    ("after", "named"),
    [
        ([node("Tanh", ["y"], ["actions"])], "Tanh"),
        ([node("Mul", ["c", "y"], ["z"]), node("Add", ["z", "c"], ["actions"])], "Mul, Add"),
        ([node("Tanh", ["y"], ["z"]), node("Min", ["z", "c"], ["actions"])], "Tanh"),
        ([node("Gather", ["y", "order"], ["actions"], axis=1)], "Gather"),
        ([node("Add", ["y", "c"], ["z"]), node("Identity", ["z"], ["actions"])], ""),
    ],
)
def test_all_else_after_the_last_layer_and_its_bias_is_unchecked(policy, check, tmp_path, after, named):
    rewired(policy.own_onnx(tmp_path), after=after, c=0.25, order=list(range(12))[::-1])
    found = check(tmp_path)
    assert ["network.output" in found.unchecked, f"applies {named} after" in found.text] == [bool(named)] * 2


@pytest.mark.parametrize(
    ("frames", "state", "keys"),
    [(1, "", ["network.state"]), (1, "zeros", ["network.state"]), (1, "h_in", []), (2, "", [])],
)
def test_a_recurrent_node_that_takes_one_step_needs_its_state(policy, check, tmp_path, frames, state, keys):
    width = policy.inputs // frames
    before = [
        node("Reshape", ["obs", "shape"], ["steps"]),
        node("GRU", ["steps", "W", "R", "", "", state], ["", "h"], hidden_size=4),
        node("Identity", ["obs"], ["x"]),
    ]
    weights = {"W": np.ones((1, 12, width)), "R": np.ones((1, 12, 4)), "zeros": np.zeros((1, 1, 4))}
    rewired(policy.onnx(tmp_path), before, inputs=["h_in"], shape=[frames, 1, width], **weights)
    assert check(tmp_path).keys == keys


def test_an_image_is_an_input_of_its_own(policy, check, edit, tmp_path):
    file = edit(
        policy.mjlab(tmp_path), "observations:\n", "observations:\n  eye: {terms: {rgb: {func: mdp.camera_rgb}}}\n"
    )
    file.with_name("agent.yaml").write_text("obs_groups: {actor: [actor, eye]}\nactor: {cnn_cfg: {kernel_size: 3}}")
    policy.mjlab_onnx(tmp_path)
    found = check(tmp_path)
    assert (found.keys, "observations.eye" in found.unchecked, "observations" in found.checked) == ([], True, True)


def test_unitrees_runner_gives_a_network_no_state(policy, check, tmp_path):
    rewired(policy.onnx(tmp_path), inputs=["h_in", "c_in"])
    policy.unitree(tmp_path)
    found = check(tmp_path)
    assert (found.keys, "takes h_in, c_in" in found.text) == (["runner.inputs"], True)


def test_unitrees_runner_takes_the_first_output_and_a_fixed_batch(policy, check, tmp_path):
    model = onnx.load(file := policy.onnx(tmp_path))
    model.graph.output.insert(0, model.graph.input[0])
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, file)
    policy.unitree(tmp_path)
    found = check(tmp_path)
    assert (found.keys, found.warnings) == (["runner.outputs"], ["runner.batch"])
