# Every target installs what it needs, into .venv and .venvs.
PYTHON ?= python3
unexport PYTHONDONTWRITEBYTECODE  # The tests start hundreds of interpreters.
export PATH := $(CURDIR)/.venv/bin:$(PATH)

BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n 2 --dist loadfile
INSTALLED := .venv/installed
WHEEL := build/wheel/hydra_sim2sim-*.whl

# The newest Hydra 1.3 and the newest MuJoCo are in .venv. These are tested from one wheel, each in its own venv.
HYDRAS := hydra-1.3.2 hydra-1.4.0rc3
MUJOCOS := mujoco-3.5.0 mujoco-3.11.0
BENCHMARKS := $(addprefix bench-,player diagnosis lint plugin record lab)

.PHONY: test test-all test-frameworks lint docs demo sanitize wheel unilab mjlab isaac_lab $(HYDRAS) $(MUJOCOS)
.PHONY: bench bench-pool $(BENCHMARKS)

test: $(INSTALLED)
	$(PYTEST) -m "not slow"

test-all: lint docs
	$(PYTEST)
	$(MAKE) -j2 $(HYDRAS) $(MUJOCOS)

test-frameworks:
	$(MAKE) -j2 unilab mjlab isaac_lab

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/layering-lint --strict conf/

docs: $(INSTALLED)
	$(BIN)/mkdocs build

demo: $(INSTALLED)
	examples/demo.sh

bench: bench-pool

bench-pool: $(INSTALLED)
	$(BIN)/python benchmarks/pool/run.py

$(BENCHMARKS): bench-%: $(INSTALLED)
	$(BIN)/python benchmarks/$*.py

sanitize: $(INSTALLED)
	PYTHON=$(BIN)/python tests/pool/sanitize.sh

$(INSTALLED): pyproject.toml setup.py $(wildcard $(addprefix pyx_pool/_native/*.,pyx pxd h))
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q torch==2.13.0
	$(BIN)/pip install -q -e ".[all,dev]"
	touch $@

wheel: $(INSTALLED)
	rm -rf build/wheel build/lib*
	$(BIN)/pip wheel -q --no-deps --no-build-isolation --wheel-dir build/wheel .

# $(call venv,EXTRAS,REQUIREMENT) makes .venvs/TARGET and installs the wheel in it.
define venv
	$(BIN)/python -m venv --clear .venvs/$@
	.venvs/$@/bin/pip install -q "$$(echo $(WHEEL))[$1]" $2
endef

$(HYDRAS): hydra-%: wheel
	$(call venv,hydra-test,hydra-core==$*)
	.venvs/$@/bin/pytest -q -p no:cacheprovider tests/plugin tests/tree
	.venvs/$@/bin/pytest -q -p no:cacheprovider -m "not slow" $(addprefix tests/,lint record restore runs test_real_trees.py)

$(MUJOCOS): mujoco-%: wheel
	$(call venv,test,mujoco==$*)
	.venvs/$@/bin/pytest -q -p no:cacheprovider -m "not slow" tests/pool tests/body

UNILAB_NEEDS := "unilab[mujoco,motrix]==1.5.2" rsl-rl-lib==5.5.2
# Isaac Lab asks for Python 3.12 and a simulator. Its config code needs neither, only these.
ISAAC_LAB_NEEDS := rsl-rl-lib==5.5.1 warp-lang==1.17.0 gymnasium usd-core trimesh scipy h5py einops prettytable toml \
	tqdm lazy-loader psutil rich matplotlib requests pytest-xdist
# mjlab's rsl-rl asks for torchvision, which it never imports and which would bring CUDA.
MJLAB_NEEDS := "mujoco-warp~=3.11.0" "mujoco~=3.11.0" warp-lang==1.17.0 tyro torchrunx trimesh scipy viser \
	"mjviser<0.0.17" mediapy imageio-ffmpeg tensordict tensorboard onnxscript wandb GitPython prettytable tqdm

mjlab: wheel
	$(call venv,test,--no-compile torch==2.13.0 $(MJLAB_NEEDS))
	.venvs/$@/bin/pip install -q --no-compile --no-deps mjlab==1.6.1 rsl-rl-lib==5.4.2
	.venvs/$@/bin/pytest -q -p no:cacheprovider tests/frameworks/test_$@*.py

unilab: wheel
	$(call venv,test,--no-compile torch==2.13.0 $(UNILAB_NEEDS))
	.venvs/$@/bin/pytest -q -p no:cacheprovider tests/frameworks/test_$@*.py

isaac_lab: wheel
	$(call venv,test,--no-compile torch==2.13.0 $(ISAAC_LAB_NEEDS))
	.venvs/$@/bin/pip install -q --no-compile --no-deps --ignore-requires-python isaaclab==3.0.0
	.venvs/$@/bin/pytest -q -p no:cacheprovider -n 2 tests/frameworks/test_$@*.py
