- id: layering-lint
  name: layering-lint
  description: Find drift between the backend files of a Hydra config tree.
  entry: layering-lint --ignore-unrelated
  language: python
  files: (\.ya?ml|(^|/)layering\.toml)$
  require_serial: true
