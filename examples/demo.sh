#!/usr/bin/env bash
# The whole story on Go2: train, cross the engines, drift the config and the robot, export, and diagnose a fall.
# Arguments go to sim2sim-train, as in: examples/demo.sh seed=1
set -euo pipefail

# It works on a copy of conf/ in a new folder under runs/, and changes nothing else.
root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p runs
folder=$(mktemp -d runs/demo.XXXX)
cp -R "$root/conf" "$root/sim2sim_lab/robots/go2.xml" "$folder"
cd "$folder"

say() { printf '\n# %s\n' "$*"; }
run() { printf '$ %s\n' "$*" && "$@"; }
fails() {
    local status=0
    run "$@" || status=$?
    [[ $status == 1 ]] || { echo "That should have exited with 1, and not with $status." >&2 && exit 1; }
}

task=go2_joystick_flat
play=(sim2sim-play "task=$task/motrix" +sim2sim.source_run=go2)

say "1. Train a Go2 to walk in MuJoCo. The run goes to $folder/go2."
run sim2sim-train "task=$task/mujoco" hydra.run.dir=go2 "$@"

say "2. Play it in Motrix. The config, the robot and the code are first held to the run's."
run "${play[@]}"

say "3. Someone doubles the action scale in motrix.yaml. The linter and play both refuse."
echo "  action_scale: 0.5" >>"conf/task/$task/motrix.yaml"
fails layering-lint conf/ --strict
fails sim2sim-play --config-path "$PWD/conf" "${play[@]:1}"

say "4. Someone flips a hip's axis in the robot's file. No config shows that, and play refuses."
sed 's/"FL_hip" axis="1 0 0"/"FL_hip" axis="-1 0 0"/' go2.xml >flipped.xml
fails "${play[@]}" env.scene.model_file=flipped.xml

say "5. Export it for Unitree's runner. The bundle agrees with the run, and walks without the lab."
run sim2sim-export go2 bundle
run sim2sim-diff go2 bundle
run sim2sim-rollout bundle --robot go2.xml --seconds 5

say "6. Someone leaves the scale off the joint speeds in deploy.yaml. Against the run, that is caught."
sed -i.bak '/joint_vel_rel:/,/history_length/s/0\.05/1.0/g' bundle/params/deploy.yaml && rm bundle/params/deploy.yaml.bak
fails sim2sim-diff go2 bundle

say "7. Most published policies come with nothing from training to compare with. Then the fall itself is diagnosed."
rm bundle/policy.yaml
python - <<'PYTHON'
import onnx

model = onnx.load("bundle/exported/policy.onnx")
model.ClearField("metadata_props")
onnx.save(model, "bundle/exported/policy.onnx")
PYTHON
fails sim2sim-rollout bundle --robot go2.xml --seconds 5
