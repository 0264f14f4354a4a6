"""Fitted by `python -m tests.benchmarks.typed --fit`: log odds, by the names in line_traits.py."""

# fmt: off
WRITTEN = {
    "address": 0.3, "alarm": -2.0, "alone": 1.1, "among headings": -0.7, "any": 0.0, "asking": 0.7, "backticks": 0.3,
    "beside output": 0.7, "bold": -2.4, "bullet": 0.7, "call": -1.4, "careless": 0.9, "caseless": 0.2, "chat": 0.2,
    "code": 0.5, "colon": -0.6, "columns": -0.4, "drawing": -0.1, "first": 1.0, "follows a quotation": -0.5,
    "formal": -0.6, "heading": -2.1, "indented": -0.2, "inner": -0.9, "introduced": -0.5, "label": -0.3, "last": 0.7,
    "last paragraph": 0.2, "latin among other": 0.1, "leads in": 0.5, "leads in casually": 0.8, "length 0": 0.7,
    "length 1": 0.1, "length 2": -0.2, "length 3": 0.2, "length 4": -0.5, "length 5": -1.2, "letters 0": -0.0,
    "letters 1": -0.2, "letters 2": -0.3, "letters 3": 0.2, "location": -0.6, "lower": 0.7, "mention": 1.9,
    "message 0": 0.0, "message 1": 0.4, "message 2": 0.3, "message 3": -0.1, "message 4": -0.2, "message 5": -0.3,
    "numbered": 0.8, "open end": 0.2, "other script": -0.2, "path": -0.1, "personal throughout": -0.1,
    "pointing": -0.4, "presenting": 0.2, "prompt": -1.5, "prose": 0.4, "question": -0.2, "reader": -0.8, "self": 1.1,
    "sentences": -0.6, "short and plain": 0.9, "shouting": 0.9, "sign": -0.3, "source": 0.5, "stop": 0.4, "team": 1.5,
    "time": -0.8, "title": -1.6, "trailing off": -0.8, "typeset": -2.7, "upper": -0.3, "voices 0": -0.9,
    "voices 2": 0.7, "voices 3": 0.2,
}
STARTS_PASTE = {
    "after colon": 0.8, "after introduction": 1.2, "after quotation": -1.2, "at the edge of output": 0.1,
    "changes script": -0.2, "from the first": 1.0, "indents": 0.2, "into list": -1.3, "new paragraph": -2.7,
    "next line": -2.5, "outdents": -1.0, "same line": -2.6, "to the last": -0.9,
}
ENDS_PASTE = {
    "after colon": -1.4, "after introduction": -0.1, "after quotation": 0.2, "at the edge of output": -0.1,
    "changes script": -0.6, "from the first": -0.6, "indents": -0.7, "into list": -1.1, "new paragraph": -1.9,
    "next line": -4.1, "outdents": 0.2, "same line": -2.8, "to the last": 1.0,
}
