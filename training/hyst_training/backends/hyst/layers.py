"""The building blocks of the network: a linear layer, and attention."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

# Added to a logit to exclude it. Finite, so that a row with nothing left gives no NaN.
MASKED = -1e4


def is_bfloat16_faster(cpu: Mapping[str, Any]) -> bool:
    """On Intel's cores without AMX, AVX-512's bfloat16 takes twice as long as float32."""
    needed = "amx_bf16" if "Intel" in cpu.get("cpu_name", "") else "avx512_bf16"
    return bool(cpu.get(needed))


_USE_BFLOAT16 = not torch.cuda.is_available() and is_bfloat16_faster(torch.cpu.get_capabilities())
# A kernel is compiled for each new shape, so the rows are padded to a multiple of this.
_BLOCK_ROWS = 128
_MIN_BFLOAT16_WEIGHTS = 16_384


class Linear(nn.Linear):
    """In training, a large product is taken in bfloat16 on a CPU where that is faster."""

    def forward(self, x: Tensor) -> Tensor:
        is_large = self.training and _USE_BFLOAT16 and self.weight.numel() >= _MIN_BFLOAT16_WEIGHTS
        row_count = x.shape[:-1].numel() if is_large else 0
        if row_count < _BLOCK_ROWS:
            return super().forward(x)
        padded = functional.pad(x.flatten(0, -2).bfloat16(), (0, 0, 0, -row_count % _BLOCK_ROWS))
        product = functional.linear(padded, self.weight.bfloat16(), self.bias.bfloat16())
        return product[:row_count].float().view(*x.shape[:-1], -1)


def _attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, head_count: int
) -> Tensor:
    query, key, value = (
        torch.unflatten(x, -1, (head_count, -1)).transpose(1, 2) for x in (query, key, value)
    )
    bias = None if bias is None else bias.to(query.dtype).contiguous()
    mixed = functional.scaled_dot_product_attention(query, key, value, bias)
    return mixed.transpose(1, 2).flatten(2)


class _FusedAttention(torch.autograd.Function):
    """Exports as ONNX's own Attention operator."""

    @staticmethod
    def forward(_: Any, *args: Any) -> Tensor:
        return _attend(*args)

    @staticmethod
    def symbolic(graph: Any, query: Any, key: Any, value: Any, bias: Any, head_count: int) -> Any:
        inputs = [query, key, value] if bias is None else [query, key, value, bias]
        node = graph.op("Attention", *inputs, q_num_heads_i=head_count, kv_num_heads_i=head_count)
        return node.setType(query.type().with_sizes([1, None, query.type().varyingSizes()[-1]]))


def attend(
    query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None, head_count: int
) -> Tensor:
    """[B, Q, D] attends to [B, K, D], with a bias that broadcasts to [B, head_count, Q, K]."""
    run = _FusedAttention.apply if torch.onnx.is_in_onnx_export() else _attend
    return run(query, key, value, bias, head_count)


def get_mask_bias(is_present: Tensor) -> Tensor:
    return torch.where(is_present, 0.0, MASKED)


def gather_rows(table: Tensor, indexes: Tensor) -> Tensor:
    """For each batch entry b, return `table[b, indexes[b]]`. `table` has shape [B, N, D]."""
    if torch.onnx.is_in_onnx_export():
        return functional.embedding(indexes, table[0])
    offsets = torch.arange(len(table), device=table.device) * table.shape[1]
    offsets = offsets.view(-1, *[1] * (indexes.dim() - 1))
    return select_rows(table.flatten(0, 1), indexes + offsets)


def select_rows(table: Tensor, indexes: Tensor) -> Tensor:
    """Return `table[indexes]`, with a faster backward pass than indexing has."""
    return table.index_select(0, indexes.flatten()).view(*indexes.shape, *table.shape[1:])
