site_name: hydra-sim2sim
site_dir: build/site
strict: true
theme: readthedocs
validation:
  omitted_files: warn
  anchors: warn
nav:
  - Start: index.md
  - Concepts: concepts.md
  - Guides:
      - guides/play.md
      - guides/guard-play.md
      - guides/check-env.md
      - guides/check-a-bundle.md
      - guides/lint.md
      - guides/step-a-batch.md
      - guides/train.md
      - guides/frameworks.md
  - Reference:
      - reference/contract.md
      - reference/runs.md
      - reference/diff.md
      - reference/formats.md
      - reference/policy-yaml.md
      - reference/models.md
      - reference/player.md
      - reference/lint.md
      - reference/pool.md
      - reference/lab.md
      - reference/python.md
  - Benchmarks: benchmarks.md
  - Extending:
      - architecture.md
      - reference/profiles.md
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            allow_inspection: false
            show_root_heading: true
            show_source: false
