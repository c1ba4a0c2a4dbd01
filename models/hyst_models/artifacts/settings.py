"""The settings that training selects on dev data, stored in the artifact beside the graphs."""

import math

from pydantic import BaseModel, ConfigDict, Field

SETTINGS = "settings.json"
ENCODER, HEADS, TOKENIZER = "encoder.onnx", "heads.onnx", "tokenizer.json"

# An alias is a field's key in settings.json.
_ALIAS_CONFIG = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class Calibration(BaseModel):
    """Maps the heads' probabilities to the probability that a slot's value is correct."""

    model_config = _ALIAS_CONFIG

    scale: float = 1.0
    offsets: dict[str, float] = {}
    # A turn that keeps a value multiplies its confidence by the keep probability to this power.
    decay_exponent: float = Field(
        default=1.0, validation_alias="fading", serialization_alias="fading"
    )

    def compute_confidence(self, slot: str, probability: float) -> float:
        clipped = min(max(probability, 1e-4), 1 - 1e-4)
        logit = self.scale * math.log(clipped / (1 - clipped)) + self.offsets.get(slot, 0.0)
        return 1 / (1 + math.exp(-logit))


class Settings(BaseModel):
    model_config = _ALIAS_CONFIG

    # The size of a mention's vector in the `hyst` backend's memory.
    width: int = 0
    # Subtracted from the logit of keeping. Incomplete labels teach a model to keep too often.
    keep_penalty: float = Field(
        default=0.0, validation_alias="eagerness", serialization_alias="eagerness"
    )
    # The exponent of N-best scores. Speech recognisers are often overconfident in the first.
    asr_sharpness: float = 1.0
    # Pairs of slots that rarely have the same value, such as an origin and a destination.
    distinct: list[tuple[str, str]] = []
    calibration: Calibration = Calibration()
