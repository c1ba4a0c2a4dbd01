"""Creation of ONNX sessions, with every runtime option."""

import os
from pathlib import Path

# onnxruntime reads this once, when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

from hyst_models.artifacts.artifact import Artifact


def load_session(artifact: Artifact, name: str) -> onnxruntime.InferenceSession:
    with artifact.convert_errors(name):
        return create_session(artifact.verify_file(name))


def create_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    """Prefer a path for `graph`: onnxruntime then makes two fewer copies of the weights."""
    options = onnxruntime.SessionOptions()
    # A turn is too small to share between threads. Scale with workers instead.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    # Every turn has its own shapes, so planning memory by shape would only fill a cache.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    # On the CPU, that one fused operator takes five times as long as the two that it replaces.
    return onnxruntime.InferenceSession(
        graph,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=["SkipLayerNormFusion"],
    )
