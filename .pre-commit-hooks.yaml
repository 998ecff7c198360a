- id: layering-lint
  name: layering-lint
  description: Find drift between the backend files of a Hydra config tree.
  entry: layering-lint --ignore-unrelated
  language: python
  files: (\.ya?ml|(^|/)layering\.toml)$
  require_serial: true
- id: sim2sim-diff
  name: sim2sim-diff
  description: Check each changed deploy bundle's files against each other.
  entry: sim2sim-diff --bundles --ignore-unrelated
  language: python
  additional_dependencies: [onnx]
  files: (\.ya?ml|\.onnx|\.onnx\.data|(^|/)run_config\.json)$
  require_serial: true
