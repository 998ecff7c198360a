"""Networks whose answers can be worked by hand, as exporters write them."""

import warnings

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save

from hydra_sim2sim.errors import Sim2SimError
from sim2sim_player.control.networks import Network

OBS = np.array([[1, 2], [3, 4], [5, 6]], np.float32)


def onnx_file(path, nodes, inputs=None, outputs=None, weights=None, **options):
    def values(shapes):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]

    tensors = [numpy_helper.from_array(value, name) for name, value in (weights or {}).items()]
    ends = values({"obs": [1, 2]} | (inputs or {})), values({"action": [1, 2]} | (outputs or {}))
    graph = helper.make_graph([helper.make_node(*node) for node in nodes], "policy", *ends, tensors)
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path, **options)
    return path


def two_steps(network):
    return network(OBS, network(OBS, network.memory(3))[1])[0]


@pytest.mark.parametrize("options", [{}, {"save_as_external_data": True, "size_threshold": 0, "location": "weights"}])
def test_a_batch_of_one_is_widened(tmp_path, options):
    weights = {"w": np.array([[1, 0], [10, 1]], np.float32)}
    path = onnx_file(tmp_path / "a.onnx", [("MatMul", ["obs", "w"], ["action"])], weights=weights, **options)
    network = Network(path)

    assert two_steps(network).tolist() == [[21, 2], [43, 4], [65, 6]]
    assert network.is_batched


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ([("Reshape", ["obs", "one_row"], ["action"])], OBS),
        ([("ReduceMax", ["obs"], ["most"]), ("Sub", ["obs", "most"], ["action"])], [[-1, 0]] * 3),
    ],
    ids=["fails on a batch", "mixes the episodes"],
)
def test_a_graph_that_is_wrong_on_a_batch_runs_row_by_row(tmp_path, nodes, expected):
    network = Network(onnx_file(tmp_path / "a.onnx", nodes, weights={"one_row": np.array([1, 2])}))

    assert two_steps(network) == pytest.approx(np.array(expected))
    assert not network.is_batched


def test_an_onnx_memory_is_kept_for_each_episode(tmp_path):
    nodes = [("Add", ["obs", "h_in"], ["h_out"]), ("Squeeze", ["h_out", "axis"], ["action"])]
    shapes = {"h_in": [1, 1, 2]}, {"h_out": [1, 1, 2]}
    network = Network(onnx_file(tmp_path / "a.onnx", nodes, *shapes, {"axis": np.array([0])}))

    assert two_steps(network) == pytest.approx(2 * OBS)
    assert network.is_batched


def test_the_input_that_looks_up_a_clip_is_no_memory(tmp_path):
    nodes = [("Neg", ["obs"], ["action"]), ("Neg", ["time_step"], ["joint_pos"])]
    network = Network(onnx_file(tmp_path / "a.onnx", nodes, {"time_step": [1, 1]}, {"joint_pos": [1, 1]}))

    assert two_steps(network) == pytest.approx(-OBS)
    assert (network.is_batched, network.memory(3)) == (True, [])


def test_a_second_input_that_is_no_memory_is_refused(tmp_path):
    path = onnx_file(tmp_path / "a.onnx", [("Add", ["obs", "scan"], ["action"])], {"scan": [1, 2]})

    with pytest.raises(Sim2SimError, match="second input, scan"):
        Network(path)


def test_a_torchscript_memory_is_kept_for_each_episode(tmp_path):
    torch = pytest.importorskip("torch")

    class Summing(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("hidden_state", torch.zeros(1, 1, 2))
            self.register_buffer("mean", torch.ones(1, 2))

        def forward(self, x):
            self.hidden_state[:] = self.hidden_state + x - self.mean
            return self.hidden_state.squeeze(0)

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.jit.script(Summing()).save(tmp_path / "policy.pt")
    network = Network(tmp_path / "policy.pt")

    assert two_steps(network) == pytest.approx(2 * (OBS - 1))
    assert network.is_batched
    with pytest.raises(Sim2SimError, match="does not run on the 3 numbers"):
        Network(tmp_path / "policy.pt")(np.zeros((1, 3), np.float32), network.memory(1))


def scripted(tmp_path, module):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        pytest.importorskip("torch").jit.script(module).save(tmp_path / "policy.pt")
    return Network(tmp_path / "policy.pt")


def test_a_constant_buffer_in_the_shape_of_a_memory_keeps_its_value_and_noise_is_no_state(tmp_path):
    torch = pytest.importorskip("torch")

    class Normalized(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("spread", torch.full((1, 1, 2), 4.0))

        def forward(self, x):
            return x / self.spread[0] + 0.01 * torch.rand_like(x)

    assert two_steps(scripted(tmp_path, Normalized())) == pytest.approx(OBS / 4, abs=0.011)


def test_a_state_that_all_episodes_would_share_is_refused(tmp_path):
    torch = pytest.importorskip("torch")

    class Smoothing(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("last", torch.zeros(1, 2))

        def forward(self, x):
            self.last[:] = (self.last + x) / 2
            return self.last

    with pytest.raises(Sim2SimError, match=r"^\S+ keeps a state that the player cannot give to each episode"):
        two_steps(scripted(tmp_path, Smoothing()))


def test_a_checkpoint_is_told_from_an_export(tmp_path):
    pytest.importorskip("torch").save({"model_state_dict": {}}, tmp_path / "model_1.pt")

    with pytest.raises(Sim2SimError, match="checkpoint must be exported first"):
        Network(tmp_path / "model_1.pt")
