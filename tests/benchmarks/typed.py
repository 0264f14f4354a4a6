"""How well the user's own lines are told from pasted ones, on real histories.

    python -m tests.benchmarks.typed [--check] [--show] [--fit]

typed_labels.txt names messages of several lines by a hash, each with the lines that its sender wrote (`~`: in part).
A model labelled them, without knowing the method. `--fit` writes core/text/paste_weights.py from the tune half.
"""

import argparse
import json
import math
import random
import re
import time
from collections import Counter, defaultdict
from pathlib import Path

from core.harnesses.registry import readers
from core.hashing import hash_of
from core.history.discovery import discover, files_under
from core.history.tally import Tally
from core.memory.typed import typed_spans
from core.text import pastes
from core.text.line_traits import lines_of
from tests.data import needed

TUNE = ("entire-cli", "code-insights", "skill-forge", "cee", "forge", "chkit", "spanner-manager")
CHECK = ("lightfast", "lock-code-manager", "agent-skills", "git-sync", "monodreams")
LABELS = Path(__file__).with_name("typed_labels.txt")
# The histories hold few pasted pages, and none in Chinese, so the fit also gets the agents' answers after these.
INTRODUCTIONS = {
    False: (
        *(
            "Here is a page that I found.",
            "A colleague sent me this:",
            "I copied this from their wiki, is it any good?",
        ),
        *("what do you make of this article", "The reviewer wrote the following.", "Below is what the docs say."),
    ),
    True: (
        "下面是我找到的一篇文章。",
        "同事傳給我的說明如下：",
        "这是他们文档里写的，你觉得呢？",
        "我貼一段別人的評論：",
    ),
}
ORDERS = {
    False: ("Always pin every version.", "You should never run this as root.", "Make sure that you restart it."),
    True: ("你必须先关闭缓存。", "務必不要修改這個檔案。"),
}


def messages_of(history):
    """The main agent's conversation, masked as the store would hold it."""
    events = {}
    for path in files_under([str(needed(f"histories/{history}"))]):
        for source in discover(path, readers()):
            for batch in source.read(None, Tally()):
                batch.drop_repeated()
                for _, event in batch.events:
                    if event.kind.endswith("_message") and not event.agent:
                        event.mask()
                        events.setdefault(event.uid or (event.session, event.origin), event)
    return list(events.values())


def labelled(messages):
    """Each labelled text, with what each of its lines is: True if written, False if pasted, None if both."""
    labels = dict(line.split(None, 1) for line in LABELS.read_text().splitlines())
    for text in dict.fromkeys(event.body for event in messages if event.kind == "user_message"):
        if label := labels.get(hash_of(text)[:8]):
            lines = [label == "all"] * (text.count("\n") + 1)
            for first, last, is_mixed in re.findall(r"(\d+)(?:-(\d+))?(~?)", label):
                for number in range(int(first), min(int(last or first), len(lines)) + 1):
                    lines[number - 1] = None if is_mixed else True
            yield text, lines


def tidied(prompt):
    """As a more careful writer than those of the tune half would have it."""
    prompt = re.sub(r"\bi\b", "I", re.sub(r" ?\.{2,}", ".", prompt))
    prompt = re.sub(r"(?:^|[.?] )[a-z]", lambda opening: opening[0].upper(), prompt)
    return prompt + ("." if prompt.isascii() else "。") * prompt[-1].isalnum()


def composed(messages, count, chance):
    """Messages made of real parts: a prompt below a paste, an agent's answer among prompts, and prompts alone."""
    prompts = [one.body.strip() for one in messages if one.kind == "user_message" and not one.via]
    prompts = [text for text in prompts if 15 < len(text.encode()) < 200 and re.match(r"\w[^\n:]*\Z", text)]
    answers = [one.body for one in messages if one.kind == "assistant_message" and 250 < len(one.body.encode()) < 2000]
    answers = [text.strip() for text in answers if not re.search("Let me|I'll|讓我|我來|我先", text)]  # pages do not
    for text, labels in labelled(messages):
        if labels[-1] is False and len(labels) > 4 and chance.random() < 0.5:
            yield f"{text}\n\n{chance.choice((tidied, str))(chance.choice(prompts))}", [*labels, True, True]
    for answer in chance.sample(answers, min(count, len(answers))):
        if chance.random() < 0.6:  # as copied from a rendered page
            answer = re.sub(r"(?m)^#+ |^[-*] |^\|.*\n?|\*\*|`", "", answer)
        is_wide, gap = len(answer.encode()) > 1.5 * len(answer), chance.choice(("\n", "\n\n"))
        own = list(map(chance.choice((tidied, str)), chance.sample(prompts, 4)))
        opening = chance.choice((chance.choice(INTRODUCTIONS[is_wide]), own[0], own[0].rstrip(".。?") + ":", ""))
        ending = chance.choice(("", f"{gap}{chance.choice(ORDERS[is_wide])}"))
        opening, paste = opening and opening + gap, answer + ending
        labels = [True] * opening.count("\n") + [False] * (paste.count("\n") + 1) + [True, True]
        yield opening + paste + chance.choice(("", f"\n\n{own[1]}")), labels
        yield gap.join(own[: chance.randint(1, 4)]), [True] * 7


def example(text, labels):
    """The model's lines with their labels. Where it cuts a mixed line at a colon, the first part is written."""
    lines, states = lines_of(text), []
    for position, line in enumerate(lines):
        state = labels[text.count("\n", 0, line.start)]
        if state is None and "same line" in line.joint:
            state = False
        elif state is None and any("same line" in one.joint for one in lines[position + 1 : position + 2]):
            state = True
        states.append(state)
    return lines, states


def _expected(lines, states, weights):
    """How often each weight applies, over all runs that agree with `states`: the forward-backward algorithm."""
    steps = []
    for position, (line, state) in enumerate(zip(lines, states, strict=True)):
        names = {
            (before, after): [("WRITTEN", trait) for trait in line.traits if after and trait != "not latin"]
            + [("STARTS_PASTE" if before else "ENDS_PASTE", joint) for joint in line.joint if before != after]
            for before in ((False, True) if position else (False,))
            for after in (False, True)
            if state in (None, after)
        }
        steps.append({pair: (math.exp(sum(weights[name] for name in used)), used) for pair, used in names.items()})
    forward = [[1.0, 0.0]]
    for step in steps:
        sums = [0.0, 0.0]
        for (before, after), (odds, _) in step.items():
            sums[after] += forward[-1][before] * odds
        forward.append([one / sum(sums) for one in sums])
    counts, backward = Counter(), [1.0, 1.0]
    for step, reached in zip(reversed(steps), reversed(forward[:-1]), strict=True):
        shares = {pair: reached[pair[0]] * odds * backward[pair[1]] for pair, (odds, _) in step.items()}
        total, sums = sum(shares.values()), [0.0, 0.0]
        for (before, after), (odds, used) in step.items():
            sums[before] += odds * backward[after]
            for name in used:
                counts[name] += shares[before, after] / total
        backward = [one / sum(sums) for one in sums]
    return counts


def fit(examples, rounds=12):
    """A conditional random field, by AdaGrad, with weights that are drawn towards zero."""
    weights, squares, chance = defaultdict(float), defaultdict(lambda: 1.0), random.Random(0)
    for _ in range(rounds):
        for lines, states in chance.sample(examples, len(examples)):
            gradient = _expected(lines, states, weights)
            gradient.subtract(_expected(lines, [None] * len(lines), weights))
            for name, slope in gradient.items():
                slope -= 0.003 * weights[name]
                squares[name] += slope**2
                weights[name] += 0.4 * slope / math.sqrt(squares[name])
    tables = {"WRITTEN": {}, "STARTS_PASTE": {}, "ENDS_PASTE": {}}
    for (table, name), weight in sorted(weights.items()):
        tables[table][name] = round(weight, 1)
    return tables


def examples_of(history, messages):
    count = {"cee": 100, "spanner-manager": 0}.get(history, 35)
    real = list(labelled(messages))
    careful = [
        ("\n".join(line and tidied(line) for line in text.split("\n")), labels) for text, labels in real if all(labels)
    ]
    return [example(*pair) for pair in (*real, *careful, *composed(messages, count, random.Random(0)))]


def write_weights(tables):
    text = '"""Fitted by `python -m tests.benchmarks.typed --fit`: log odds, by the names in line_traits.py."""\n\n'
    text += "# fmt: off\n"
    for table, weights in tables.items():
        rows = [""]
        for entry in (f'"{name}": {weight},' for name, weight in weights.items()):
            rows[-1:] = [f"{rows[-1]} {entry}"] if len(rows[-1] + entry) < 116 else [rows[-1], f" {entry}"]
        text += f"{table} = {{\n" + "".join(f"   {row}\n" for row in rows) + "}\n"
    Path(pastes.__file__).with_name("paste_weights.py").write_text(text)


def score_lines(messages, show=False):
    """Counts of lines, by their label and by whether any of the line was kept."""
    counts = Counter()
    for text, labels in labelled(messages):
        kept = {text.count("\n", 0, start) for start, _ in pastes.written_spans(text)}
        for number, (line, label) in enumerate(zip(text.split("\n"), labels, strict=True)):
            if label is not None and any(map(str.isalpha, line)):
                counts[label, number in kept] += 1
                if show and label != (number in kept):
                    print("  lost" if label else "  KEPT", hash_of(text)[:8], number + 1, line[:150])
    return counts


def score_quotes(history, messages, show=False):
    """How many of the quotations that were labelled as standing preferences lie inside one typed span."""
    path, said = needed("histories/labels/repeats") / f"{history}.json", defaultdict(list)
    for event in messages:
        if event.kind == "user_message":
            said[event.session].append((event.body, [event.body[start:end] for start, end in typed_spans(event)]))
    counts = Counter()
    for thing in json.loads(path.read_text(encoding="utf-8"))["said"] if path.exists() else ():
        for use in thing["uses"] if thing["kind"] == "standing" else ():
            if holding := [spans for body, spans in said[use["session"]] if use["quote"] in body]:
                is_inside = any(use["quote"] in span for spans in holding for span in spans)
                counts["quote", is_inside] += 1
                if show and not is_inside:
                    print("  quote", use["quote"][:150])
    return counts


def report(name, counts):
    written, pasted = (counts[label, True] + counts[label, False] for label in (True, False))
    quotes = counts["quote", True] + counts["quote", False]
    print(
        f"{name:18} written lines kept {counts[True, True]:4}/{written:<4}  pasted lines kept "
        f"{counts[False, True]:3}/{pasted:<5}  preferences inside {counts['quote', True]:3}/{quotes}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--check", "--show", "--fit"):
        parser.add_argument(option, action="store_true")
    options = parser.parse_args()
    histories = {name: messages_of(name) for name in (CHECK if options.check and not options.fit else TUNE)}
    if options.fit:
        write_weights(fit([one for name, messages in histories.items() for one in examples_of(name, messages)]))
    total = Counter()
    for name, messages in histories.items():
        total += (counts := score_lines(messages, options.show) + score_quotes(name, messages, options.show))
        report(name, counts)
    report("all", total)
    prompts = [event for messages in histories.values() for event in messages if event.kind == "user_message"]
    start = time.process_time()
    spans = sum(len(typed_spans(event)) for event in prompts)
    print(f"{len(prompts) / (time.process_time() - start):,.0f} messages a second of CPU; {spans:,} spans")


if __name__ == "__main__":
    main()
