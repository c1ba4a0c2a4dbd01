"""Print the OpenAPI document: `python scripts/openapi.py > openapi/openapi.json`."""

import json

from hyst.api.app import create_bare_app

print(json.dumps(create_bare_app().openapi(), indent=2))
