"""Deploy bundles: an ONNX policy with the YAML that says how to run it. Write one from a run, or play one."""
