"""The files and settings of a format 2 HyST artifact."""

from hyst_models.artifacts.settings import Settings

EMBEDDINGS = "embeddings.npz"


class NetworkSettings(Settings):
    # The slot types that the network has embeddings for, in the order of those embeddings.
    # Any other type gets the first one, so a new type never changes a stored model's features.
    type_names: list[str]
    # The number of `CandidateSource` members that the network was trained with.
    source_count: int
    # The encoder's attention heads, which the shapes of its weights do not give.
    attention_head_count: int
