"""Conversion of YAML, JSON Schema and LLM tool definitions to the content of a schema file."""
