"""Fitted by `python -m tests.benchmarks.typed --fit`: log odds, by the names in line_traits.py."""

# fmt: off
WRITTEN = {
    "address": 0.5, "alarm": -2.2, "alone": 0.6, "among headings": -0.5, "any": 0.2, "asking": 0.6, "backticks": 0.4,
    "bold": -2.5, "bullet": 0.7, "call": -1.5, "careless": 1.1, "caseless": 0.6, "chat": -0.0, "code": 0.1,
    "colon": -0.6, "columns": -1.1, "drawing": -0.6, "first": 1.2, "follows a quotation": -0.7, "formal": -0.6,
    "heading": -2.2, "indented": -0.5, "inner": -0.9, "introduced": -0.2, "label": -0.4, "last": 0.8,
    "last paragraph": -0.0, "latin among other": 0.3, "leads in": 0.2, "leads in casually": 0.8, "length 0": 0.6,
    "length 1": 0.3, "length 2": -0.2, "length 3": 0.2, "length 4": -0.3, "length 5": -1.1, "letters 0": -0.5,
    "letters 1": -0.2, "letters 2": -0.4, "letters 3": 0.4, "location": -0.7, "lower": 0.7, "mention": 1.8,
    "message 0": -0.0, "message 1": 0.4, "message 2": 0.1, "message 3": -0.1, "message 4": -0.6, "message 5": -0.6,
    "not latin": -0.3, "numbered": 0.5, "open end": 0.4, "other script": 0.1, "path": -0.0, "pointing": -0.6,
    "presenting": 0.3, "prompt": -1.7, "question": -0.0, "reader": -0.7, "self": 0.8, "sentences": -0.9,
    "short and plain": 0.8, "shouting": 1.2, "sign": -0.4, "source": 0.3, "stop": 0.2, "team": 1.6, "time": -2.0,
    "title": -1.2, "trailing off": -0.1, "typeset": -2.5, "upper": -0.3, "voices 0": -0.9, "voices 2": 0.5,
    "voices 3": 0.2,
}
STARTS_PASTE = {
    "after colon": 1.0, "after introduction": 1.4, "after quotation": -0.6, "after rule": 1.0, "changes script": 0.0,
    "from the first": 1.2, "indents": 0.0, "into list": -1.3, "new paragraph": -2.7, "next line": -2.2,
    "outdents": -1.1, "same line": -2.3, "to the last": -0.6,
}
ENDS_PASTE = {
    "after colon": -1.5, "after introduction": -0.1, "after quotation": 0.5, "after rule": -1.1,
    "changes script": -0.2, "from the first": -0.3, "indents": -0.8, "into list": -1.3, "new paragraph": -1.9,
    "next line": -4.0, "outdents": -0.3, "same line": -3.1, "to the last": 1.1,
}
