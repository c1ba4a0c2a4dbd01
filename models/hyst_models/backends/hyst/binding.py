"""Everything that serving and training derive from a schema, apart from the network's tensors."""

from hyst_models.backends.hyst.candidates import CandidateExtractor, CandidateSource
from hyst_models.backends.hyst.features import FeatureBuilder
from hyst_models.backends.hyst.queries import SchemaQueries
from hyst_models.backends.hyst.settings import NetworkSettings
from hyst_models.backends.hyst.tokenizer import TurnTokenizer
from hyst_models.decoding.mention import Mention
from hyst_models.schema import Schema


class SchemaBinding:
    def __init__(self, schema: Schema, tokenizer: TurnTokenizer, settings: NetworkSettings) -> None:
        self.queries = SchemaQueries(schema)
        self.extractor = CandidateExtractor(self.queries, tokenizer, settings.source_count)
        self.features = FeatureBuilder(self.queries, self.extractor.forms, settings.type_names)

    def normalize_value(self, row: int, value: str, mention: Mention | None) -> str:
        """Return a mentioned or copied `value` as the slot in `row` stores it."""
        queries = self.queries
        index = queries.value_indexes.get((row, queries.key_functions[row](value)))
        if index is not None:
            return queries.values[index].value
        if mention and mention.features[0] == CandidateSource.SPAN:
            return queries.item_types[row].normalize_span(value)
        return value
