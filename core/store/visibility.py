"""The one visibility rule: a row is shared, or it belongs to the viewer. An unknown viewer (None) owns nothing."""


def visible(table: str) -> str:
    """SQL over a table with `private` and `session` columns. Bind the viewer as `:viewer`."""
    return f"(NOT {table}.private OR {table}.session IS :viewer)"
