"""The JSON Schema of a `Scrape` task."""

from typing import Any

from scrapekit_suite.core import item_schema
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.kinds import wrong_type


class SkraprItemSchema(item_schema.ItemSchema):
    def __init__(self, schema: Any) -> None:
        """Compile the schema, or raise `BadValueError`."""
        if not isinstance(schema, dict | bool):
            raise wrong_type(schema, "a JSON Schema", 'one such as {"required": ["title"]}')
        try:
            super().__init__(schema)
        except item_schema.BadSchemaError as error:
            raise BadValueError(str(error), error.hint) from None
