"""The one visibility rule: a row is shared, or it belongs to the viewer. An unknown viewer (None) owns nothing."""


def visible(table: str) -> str:
    """SQL over a table with `private` and `session` columns. Bind the viewer as `:viewer`."""
    return f"(NOT {table}.private OR {table}.session IS :viewer)"


def can_see(viewer: str | None, session: str, private: bool) -> bool:
    """The same rule, for a copy of those two columns that is kept elsewhere, as in the search index."""
    return not private or session == viewer
