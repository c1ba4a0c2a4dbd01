"""BERT-base as an int8 ONNX graph, built once and kept in the user's cache directory.

The graph is written directly in onnxruntime's fused operators. An optimiser that looks for them in
an exported graph can miss some, and a slow baseline would inflate every ratio.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

# First, because it turns off onnxruntime's telemetry before onnxruntime is imported.
import hyst_models.inference.onnx_session  # noqa: F401  # isort: skip
from onnxruntime.quantization import QuantType, quantize_dynamic

NAME = "google-bert/bert-base-uncased"
GRAPH, TOKENIZER = "model.onnx", "tokenizer.json"
_LAYERS, _HEADS, _WIDTH, _EPSILON = 12, 12, 768, 1e-12
_FUSED = "com.microsoft"


def build_graph(directory: Path) -> None:
    """Write the graph and its tokenizer. `directory` appears only when complete."""
    directory.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=directory.parent) as temporary:
        staged = Path(temporary, "made")
        staged.mkdir()
        (staged / TOKENIZER).write_bytes(Path(hf_hub_download(NAME, TOKENIZER)).read_bytes())
        quantize_dynamic(
            build_float_graph(),
            staged / GRAPH,
            op_types_to_quantize=["MatMul", "Attention"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
        staged.rename(directory)


def build_float_graph() -> onnx.ModelProto:
    """From `ids` [1, tokens] to `hidden` [1, tokens, 768], with no padding and so no mask."""
    weights = load_file(hf_hub_download(NAME, "model.safetensors"))
    nodes: list[onnx.NodeProto] = []
    tensors: list[TensorProto] = []

    def add_weight(*names: str, transposed: bool = False) -> str:
        joined = np.concatenate([weights[f"bert.{name}"] for name in names])
        tensors.append(numpy_helper.from_array(joined.T if transposed else joined, names[0]))
        return names[0]

    def add_node(operator: str, *inputs: str, domain: str = _FUSED, **attributes: Any) -> str:
        output = f"{operator}{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [output], output, "", domain, **attributes))
        return output

    def add_norm(block: str) -> tuple[str, str]:
        return add_weight(f"{block}.LayerNorm.gamma"), add_weight(f"{block}.LayerNorm.beta")

    def add_dense(block: str, x: str) -> tuple[str, str]:
        """The product, and the bias for the next operator to add."""
        matrix = add_weight(f"{block}.dense.weight", transposed=True)
        return add_node("MatMul", x, matrix, domain=""), add_weight(f"{block}.dense.bias")

    def add_output(block: str, x: str, skip: str) -> str:
        # Quicker than SkipLayerNormalization, which hyst does not use either.
        total = add_node("Add", add_node("Add", *add_dense(block, x), domain=""), skip, domain="")
        return add_node("LayerNormalization", total, *add_norm(block), domain="", epsilon=_EPSILON)

    kinds = ("word", "position", "token_type")
    tables = [add_weight(f"embeddings.{kind}_embeddings.weight") for kind in kinds]
    segments = add_node("Sub", "ids", "ids", domain="")
    x = add_node(
        "EmbedLayerNormalization",
        "ids",
        segments,
        *tables,
        *add_norm("embeddings"),
        epsilon=_EPSILON,
    )
    # The operator insists on a second output, which only padded input needs.
    nodes[-1].output.append("lengths")
    for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        matrix = add_weight(*(f"{part}.weight" for part in parts), transposed=True)
        bias = add_weight(*(f"{part}.bias" for part in parts))
        attended = add_node("Attention", x, matrix, bias, num_heads=_HEADS)
        x = add_output(f"{layer}.attention.output", attended, x)
        x = add_output(
            f"{layer}.output", add_node("BiasGelu", *add_dense(f"{layer}.intermediate", x)), x
        )
    nodes[-1].output[0] = "hidden"
    ids = helper.make_tensor_value_info("ids", TensorProto.INT32, [1, "tokens"])
    hidden = helper.make_tensor_value_info("hidden", TensorProto.FLOAT, [1, "tokens", _WIDTH])
    return helper.make_model(
        helper.make_graph(nodes, "bert", [ids], [hidden], tensors),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
