#!/usr/bin/env bash
# The whole story on Go2: lint, train in MuJoCo, play in both engines, drift the config and the robot, and export.
# Arguments go to sim2sim-train, as in: examples/demo.sh algo.max_iterations=10
set -euo pipefail

# It works on a copy of conf/ in a new folder under runs/, and changes nothing else.
conf=$(cd "$(dirname "$0")/../conf" && pwd)
mkdir -p runs
folder=$(mktemp -d runs/demo.XXXX)
cp -R "$conf" "$folder/conf"
cd "$folder"

say() { printf '\n# %s\n' "$*"; }
run() { printf '$ %s\n' "$*" && "$@"; }
refused() {
    local status=0
    run "$@" || status=$?
    [[ $status == 1 ]] || { echo "That should have been refused, but it exited with $status." >&2 && exit 1; }
}

task=go2_joystick_flat
drifted=(sim2sim-play --config-path "$PWD/conf" "task=$task/motrix" +sim2sim.source_run=go2)

say "1. Is every key in the right layer?"
run layering-lint conf/ --strict

say "2. Train in MuJoCo."
run sim2sim-train "task=$task/mujoco" hydra.run.dir=go2 "$@"

say "3. Play in both engines."
run sim2sim-play --multirun "task=$task/mujoco,$task/motrix" +sim2sim.source_run=go2

say "4. Someone doubles the action scale in motrix.yaml. The linter and play both refuse."
echo "  action_scale: 0.5" >>"conf/task/$task/motrix.yaml"
refused layering-lint conf/ --strict
refused "${drifted[@]}"

say "5. Play with the run's own values restored."
run "${drifted[@]}" +sim2sim.mode=restore

say "6. Someone flips a hip's axis in the robot's file. No config shows that, and play refuses."
sed 's/"FL_hip" axis="1 0 0"/"FL_hip" axis="-1 0 0"/' "$conf/../sim2sim_lab/robots/go2.xml" >flipped.xml
refused sim2sim-play "task=$task/motrix" +sim2sim.source_run=go2 env.scene.model_file=flipped.xml

say "7. Export the policy for deployment, check the bundle against the run, and play it from its two files."
run sim2sim-export go2 bundle
run sim2sim-diff go2 bundle
run sim2sim-play "task=$task/motrix" +sim2sim.source_run=bundle

say "The run is in $folder/go2."
