"""Export of a torch module as an int8 ONNX graph, verified against the module."""

import io
import json
import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

# First, because it turns off onnxruntime's telemetry before onnxruntime is imported.
from hyst_models.inference.onnx_session import create_session  # isort: skip
from onnxruntime.quantization import QuantType, quantize_dynamic

from hyst_models.errors import HystError

# The largest difference from torch that is allowed before quantising, and the largest mean
# difference after it.
_MAX_FLOAT_ERROR, _MAX_QUANTIZED_ERROR = 2e-3, 0.15
# A smaller matrix stays in float32, where its product is both faster and more exact.
_MIN_QUANTIZED_WEIGHTS = 8192

# The metadata key of a JSON object that gives, for each torch parameter, the name of its
# initializer and whether that is transposed.
PARAMETER_INDEX = "parameters"

# By tensor name: the index of its one variable axis, or a name for each of its leading axes.
type Axes = Mapping[str, int | Sequence[str | None]]


class Graph(nn.Module):
    """A module to export, with the names of its input and output tensors."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]


@torch.no_grad()
def export_graph(module: Graph, cases: list[Any], axes: Axes) -> bytes:
    """Trace `module` on the first of `cases`, and check the graph against it on all of them."""
    float_graph = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter warns that it is old, and of each shape that it makes a constant.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module.eval(),
            cases[0],
            float_graph,  # type: ignore[arg-type]
            dynamo=False,
            # The first with an Attention operator.
            opset_version=23,
            input_names=list(module.inputs),
            output_names=list(module.outputs),
            dynamic_axes={
                name: _name_axes(name, axes[name])
                for name in module.inputs + module.outputs
                if name in axes
            },
        )
    quantized = _quantize(float_graph.getvalue(), module)
    for graph, aggregate, limit in (
        (float_graph.getvalue(), np.max, _MAX_FLOAT_ERROR),
        (quantized, np.mean, _MAX_QUANTIZED_ERROR),
    ):
        session = create_session(graph)
        for case in cases:
            outputs = session.run(
                None, dict(zip(module.inputs, (x.numpy() for x in case), strict=True))
            )
            for name, expected, actual in zip(module.outputs, module(*case), outputs, strict=True):
                difference = aggregate(np.abs(expected.numpy() - actual)) / max(
                    float(expected.abs().mean()), 1
                )
                if not difference <= limit:
                    raise HystError(
                        f"The exported {name!r} differs from torch by {difference:.3g}, over the "
                        f"limit of {limit}. Check that torch, onnx and onnxruntime are up to date."
                    )
    return quantized


def _name_axes(tensor_name: str, axes: int | Sequence[str | None]) -> dict[int, str]:
    if isinstance(axes, int):
        return {axes: f"{tensor_name}_size"}
    return {index: name for index, name in enumerate(axes) if name}


def _index_parameters(model: onnx.ModelProto, module: nn.Module) -> dict[str, tuple[str, bool]]:
    """Match parameters to initializers by content, since the exporter renames those it folds."""
    arrays = {each.name: numpy_helper.to_array(each) for each in model.graph.initializer}
    names = {(array.shape, array.tobytes()): name for name, array in arrays.items()}
    index = {}
    for name, parameter in module.named_parameters():
        for is_transposed, array in enumerate((parameter.numpy(), parameter.numpy().T)):
            if (key := (array.shape, array.tobytes())) in names:
                index[name] = names[key], bool(is_transposed)
                break
    return index


def _quantize(graph: bytes, module: nn.Module) -> bytes:
    float_graph = onnx.load_from_string(graph)
    index = _index_parameters(float_graph, module)
    small_initializers = {
        x.name for x in float_graph.graph.initializer if np.prod(x.dims) < _MIN_QUANTIZED_WEIGHTS
    }
    excluded = [
        x.name
        for x in float_graph.graph.node
        if x.op_type == "MatMul" and x.input[1] in small_initializers
    ]
    logging.disable(logging.WARNING)
    try:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "graph.onnx")
            quantize_dynamic(
                float_graph,
                path,
                nodes_to_exclude=excluded,
                op_types_to_quantize=["MatMul", "LSTM"],
                per_channel=True,
                # Seven-bit weights cannot saturate the 16-bit sums of CPUs without VNNI.
                reduce_range=True,
                weight_type=QuantType.QInt8,
                extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
            )
            model = onnx.load(path)
    finally:
        logging.disable(logging.NOTSET)
    model.metadata_props.add(key=PARAMETER_INDEX, value=json.dumps(index))
    for node in model.graph.node:
        node.doc_string = ""
    serialized: bytes = model.SerializeToString()
    return serialized
