"""The parts of Whoosh that search uses. Compiling them warns on newer Pythons, which is nothing to tell a user."""

import warnings

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from whoosh import analysis, fields, highlight, matching, qparser, query, reading, scoring, searching
    from whoosh.support.levenshtein import damerau_levenshtein

__all__ = [
    "analysis",
    "damerau_levenshtein",
    "fields",
    "highlight",
    "matching",
    "qparser",
    "query",
    "reading",
    "scoring",
    "searching",
]
