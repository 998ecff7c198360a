"""Hydra's own conformance suite for config sources, over the tree that its cases describe."""

import json
import tempfile
from pathlib import Path

import pytest
from hydra.test_utils.config_source_common_tests import ConfigSourceTestSuite

from hydra_sim2sim.plugin.source import LayeredSource

FILES = {
    "config_without_group.yaml": "group: false",
    "config_with_unicode.yaml": "group: 数据库",
    "config_with_defaults_list.yaml": "defaults: [{dataset: imagenet}]\nkey: value",
    "configs_with_defaults_list/global_package.yaml": "# @package _global_\ndefaults: [{foo: bar}]\nx: 10",
    "configs_with_defaults_list/group_package.yaml": "# @package _group_\ndefaults: [{foo: bar}]\nx: 10",
    "dataset.yaml": "dataset_yaml: true",
    "dataset/imagenet.yaml": "name: imagenet\npath: /datasets/imagenet",
    "dataset/cifar10.yaml": "name: cifar10\npath: /datasets/cifar10",
    "optimizer/adam.yaml": "type: adam",
    "optimizer/nesterov.yaml": "type: nesterov",
    "level1/level2/nested1.yaml": "l1_l2_n1: true",
    "level1/level2/nested2.yaml": "l1_l2_n2: true",
    "package_test/none.yaml": "foo: bar",
    "package_test/explicit.yaml": "# @package a.b\nfoo: bar",
    "package_test/global.yaml": "# @package _global_\nfoo: bar",
    "package_test/group.yaml": "# @package _group_\nfoo: bar",
    "package_test/group_name.yaml": "# @package foo._group_._name_\nfoo: bar",
    "package_test/name.yaml": "# @package _name_\nfoo: bar",
    "primary_config.yaml": "primary: true",
    "primary_config_with_non_global_package.yaml": "# @package foo\nprimary: true",
}


@pytest.fixture(scope="module")
def path():
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, encoding="utf-8")
        yield f"sim2sim://{json.dumps([f'file://{folder}'])}"


@pytest.mark.parametrize("type_", [LayeredSource])
class TestLayeredSource(ConfigSourceTestSuite):
    def test_not_available(self, type_, path):
        assert not type_("test", f"sim2sim://{json.dumps(['file:///no/such/folder'])}").available()
