"""How many forms of secret are masked whole, how many lines of code stay, and what masking does to real histories.

    python -m tests.benchmarks.masking [--show]

A form counts as masked if no four characters in a row of its value are left, for each of 20 random values.
"""

import argparse
import gzip
import json
import random
import string
import sys
import time
import uuid
from pathlib import Path

from core.text.masking import MASK, find_secrets, mask, mask_unasked
from tests.data import DATA

DRAWS = 20
_ALPHABETS = {"letters and digits": string.ascii_letters + string.digits, "hex digits": "0123456789abcdef"}


def random_value(recipe, chance):
    if recipe == "uuid":
        return str(uuid.UUID(int=chance.getrandbits(128), version=4))
    length, alphabet = recipe.split(" ", 1)
    return "".join(chance.choices(_ALPHABETS[alphabet], k=int(length)))


def is_masked_whole(form, value, mask=mask):
    """`form` has § where the value stands."""
    masked, around = mask(form.replace("§", value)), form + MASK
    pieces = (value[start : start + 4] for start in range(len(value) - 3))
    return masked != form.replace("§", value) and not any(piece in masked and piece not in around for piece in pieces)


def passes(case):
    if case["expect"] == "kept":
        return mask(case["text"]) == case["text"]
    chance = random.Random(case["text"])
    values = [case["value"]] if "value" in case else [random_value(case["random"], chance) for _ in range(DRAWS)]
    return all(is_masked_whole(case["text"], value) for value in values)


def read_cases(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _strings(item)
    elif isinstance(value, dict) and value.get("type") != "image":
        yield from _strings([item for name, item in value.items() if name != "signature"])


def _said(content):
    return [content] if isinstance(content, str) else [block["text"] for block in content if block["type"] == "text"]


def real_texts(folder, strings=_strings):
    """What the messages of the transcripts under a folder say."""
    for path in sorted(folder.rglob("*.jsonl*")):
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", errors="replace") as file:
            for line in file:
                try:
                    record = json.loads(line)
                    yield from strings(record["payload"] if "payload" in record else record["message"]["content"])
                except (ValueError, KeyError, TypeError):
                    continue


def report_real(folder, show):
    texts = list(real_texts(folder))
    started = time.process_time()
    changed = [text for text in texts if mask(text) != text]
    seconds, size = time.process_time() - started, sum(map(len, texts)) / 1e6
    found = {
        text[start:end]: text[max(0, start - 50) : end + 15] for text in changed for start, end in find_secrets(text)
    }
    print(
        f"{folder.name:<12}{len(changed):>4} of {len(texts):,} texts changed, {len(found)} distinct values; "
        f"{size:.0f} million characters in {seconds:.2f} s of CPU"
    )
    for value, place in found.items() if show else ():
        print(f"    {value[:40]!r} in {place[:130]!r}")


def report_mentions():
    """Made-up chat messages by a model that had not seen the rules. Those without a `secret` should stay."""
    lines = Path(__file__).with_name("password_mentions.jsonl").read_text(encoding="utf-8").splitlines()
    cases = list(map(json.loads, lines))
    for half in dict.fromkeys(case["half"] for case in cases):
        sent = [(case, mask_unasked(mask(case["text"]))) for case in cases if case["half"] == half]
        caught = [case["secret"] not in text for case, text in sent if case["secret"]]
        kept = [text == case["text"] for case, text in sent if not case["secret"]]
        print(f"in passing, {half}: {sum(caught)} of {len(caught)} masked, {sum(kept)} of {len(kept)} others kept")


def report_real_messages(folder):
    """The start of each distinct message, which is as much as is ever sent unasked."""
    texts = {mask(text)[:1500] for text in real_texts(folder, _said)}
    print(f"{folder.name:<12}{sum(mask_unasked(text) != text for text in texts):>4} of {len(texts):,} messages changed")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=DATA, help="holds masking-cases.jsonl.gz and the histories")
    parser.add_argument("--show", action="store_true", help="print each miss, and each change to the histories")
    options = parser.parse_args(argv)
    if not (path := options.data / "masking-cases.jsonl.gz").is_file():
        parser.error(f"there is no file {path}")
    for expected in ("masked", "kept"):
        cases = [case for case in read_cases(path) if case["expect"] == expected]
        missed = [case for case in cases if not passes(case)]
        print(f"{expected:<12}{len(cases) - len(missed):>4} of {len(cases)}")
        for case in missed if options.show else ():
            print(f"    {case}")
    for name in ("histories/entire-cli", "histories/chkit", "transcripts"):
        report_real(options.data / name, options.show)
    report_mentions()
    for name in ("entire-cli", "chkit"):
        report_real_messages(options.data / "histories" / name)
    return 0


if __name__ == "__main__":
    sys.exit(main())
