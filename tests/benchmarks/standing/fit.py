"""Fits core/recall/standing/weights.json.

uv run --with scikit-learn python -m tests.benchmarks.standing.fit

The wording is fitted on the typed sentences of seven histories and on the made-up ones in examples/. The score that
joins wording and recurrence is then fitted with each history's wording judged by weights that have not seen it.
"""

import json
import re
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from core.config import Home, load_settings
from core.memory.context import Context
from core.project import find_project
from core.recall.standing.ranking import candidates
from core.recall.standing.sayings import sayings_in
from core.recall.standing.wording import WEIGHTS_FILE, features_of, weighed
from core.store.events import USER_MESSAGE, Event
from tests.benchmarks.retrieval import Project
from tests.data import needed

HISTORIES = ("entire-cli", "code-insights", "skill-forge", "cee", "forge", "chkit", "spanner-manager")
HERE = Path(__file__).parent
# Model-labelled, by the key of a sentence: 1 is a lasting wish as it stands, 0.5 one that is mixed with a task, and a
# sentence that is not listed is 0. Several models read the likelier ones and their clauses, and those have the mean.
VERDICTS = json.loads((HERE / "verdicts.json").read_bytes())
MADE_UP = "made up"
MARKS = {"⟦": 1, "⟪": 0.5}
LEAST_WEIGHT = 0.2


def messages_of(history):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.thread("import", str(needed("histories") / history), "--project", str(project.folder))
        home = Home.at(project.environment["THREAD_HOME"])
        ctx = Context(home, load_settings(home), find_project(home, str(project.folder)), None)
        messages = list(ctx.events.where(kinds=[USER_MESSAGE]).oldest_first(by="time"))
        ctx.close()
    return messages


def said_in(messages):
    """Each saying with its text."""
    bodies = {message.id: message.body for message in messages}
    return [(one, bodies[one.event][one.start : one.end]) for one in sayings_in(messages)]


def made_up_examples():
    for path in sorted((HERE / "examples").glob("*.txt")):
        lines = path.read_text(encoding="utf-8").splitlines()
        if path.name.startswith("messages"):
            yield from ((MADE_UP, text, chance) for text, chance in marked_in(lines).items())
        else:
            yield from ((MADE_UP, line, float(path.name.startswith("lasting"))) for line in lines)


def marked_in(lines):
    """The sentences and clauses of whole messages, in which ⟦…⟧ marks a lasting wish and ⟪…⟫ an implied one."""
    messages, by_letter, chances = [], [], {}
    for number, line in enumerate(lines):
        parts = [(part.strip("⟦⟧⟪⟫"), MARKS.get(part[:1], 0)) for part in re.split("(⟦.*?⟧|⟪.*?⟫)", line)]
        messages.append(Event("", "", "", USER_MESSAGE, "".join(text for text, _ in parts), id=number))
        by_letter.append([chance for text, chance in parts for _ in text])
        chances |= {text: chance for text, chance in parts if chance}
    for one, text in said_in(messages):
        own = by_letter[one.event][one.start : one.end]
        is_mixed = own.count(0) > 0.35 * len(own)
        chances.setdefault(text, max(own) / (1 + is_mixed))
    return chances


def regress(rows, chances, counts, strength, *, scales=False):
    """Logistic regression on labels between 0 and 1. With `scales`, telling features are held back less."""
    names = DictVectorizer()
    table, chances, counts = names.fit_transform(rows), np.array(chances), np.array(counts, float)
    scale = np.ones(table.shape[1])
    if scales:
        present, rate = (table != 0).T.astype(float), np.average(chances, weights=counts)
        odds = (present @ (chances * counts) + 4 * rate) / (present @ ((1 - chances) * counts) + 4 * (1 - rate))
        scale = abs(np.log(odds / rate * (1 - rate))) + 0.3
    scale[names.vocabulary_[""]] = 3  # the intercept
    table = table @ sparse.diags(scale)
    model = LogisticRegression(C=strength, fit_intercept=False, solver="liblinear", random_state=0)
    model.fit(
        sparse.vstack([table, table]),
        [0] * len(rows) + [1] * len(rows),
        sample_weight=np.concatenate([(1 - chances) * counts, chances * counts]),
    )
    weights = zip(names.feature_names_, model.coef_[0] * scale, strict=True)
    return {name: round(float(weight), 2) for name, weight in weights}


def fit_wording(examples, features):
    sources = defaultdict(set)
    for source, text, _ in examples:
        for name in features[text]:
            sources[name].add(text if source == MADE_UP else source)
    # What only one project says would not carry over, and its text stays out of the weights.
    kept = {name for name, found in sources.items() if len(found) > 1}
    rows = [{name: value for name, value in features[text].items() if name in kept} for _, text, _ in examples]
    counts = [1 if source == MADE_UP else 2 for source, _, _ in examples]
    weights = regress(rows, [chance for *_, chance in examples], counts, 1, scales=True)
    return {name: weight for name, weight in weights.items() if abs(weight) >= LEAST_WEIGHT}


def fit_standing(histories):
    """Each history is taken at six ages, since a young one has fewer repeats."""
    phrases = [one for said in histories for age in range(1, 7) for one in candidates(said[: len(said) * age // 6])]
    phrases = [one for one in phrases if len(one.repeats) > 1]
    chances = [VERDICTS.get(one.latest.key, 0) for one in phrases]
    return regress([one.features() for one in phrases], chances, [0.5] * len(phrases), 1)


def fit(said):
    """The weights, and each history's sayings as weights that have not seen it judge them."""
    examples = [*made_up_examples()]
    for history, pairs in said.items():
        distinct = {one.key: text for one, text in pairs if not one.whole or one.key in VERDICTS}
        examples += [(history, text, VERDICTS.get(key, 0)) for key, text in distinct.items()]
    features = features_of({text for _, text, _ in examples} | {text for pairs in said.values() for _, text in pairs})
    unseen = {}
    for history, pairs in said.items():
        others = fit_wording([example for example in examples if example[0] != history], features)
        unseen[history] = [one._replace(wording=weighed(features[text], others)) for one, text in pairs]
    return {"wording": fit_wording(examples, features), "standing": fit_standing(unseen.values())}, unseen


def save(weights):
    text = json.dumps(weights, ensure_ascii=False, sort_keys=True, separators=(",", ":"))
    Path(WEIGHTS_FILE).write_text(text + "\n", encoding="utf-8")
    print(f"{len(weights['wording']):,} weights for the wording; {weights['standing']}")


if __name__ == "__main__":
    save(fit({history: said_in(messages_of(history)) for history in HISTORIES})[0])
