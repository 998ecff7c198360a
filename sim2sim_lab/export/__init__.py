"""Write a run's policy as a deploy bundle: an ONNX file, with the files that say how to run it."""
