"""A public retrieval set, from the file that its authors publish into the data folder.

python -m tests.benchmarks.convert SET FILE [--first N]
"""

import argparse
import gzip
import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import count, islice
from pathlib import Path
from typing import Any

from tests.data import DATA

Json = dict[str, Any]

_ADVERSARIAL = 5  # LoCoMo's category of questions that have no answer


def _event(session: str, origin: str, start: datetime, place: int, role: str, body: str) -> Json:
    ts = (start + timedelta(seconds=place)).isoformat() + "Z"
    return {"session": session, "origin": origin, "ts": ts, "kind": f"{role}_message", "body": body}


def locomo(samples: list[Json]) -> Iterator[Json]:
    for sample in samples:
        talk, events = sample["conversation"], []
        for session in (f"session_{number}" for number in count(1)):
            if session not in talk:
                break
            start = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")
            for place, turn in enumerate(talk[session]):
                body = f"{turn['speaker']}: {turn['text']} {turn.get('blip_caption', '')}".strip()
                events.append(_event(session, turn["dia_id"], start, place, "user", body))
        known, questions = {event["origin"] for event in events}, []
        for asked in sample["qa"]:
            origins = known.intersection(re.findall(r"D\d+:\d+", " ".join(asked["evidence"])))
            if origins and asked["category"] != _ADVERSARIAL:
                questions.append({"query": asked["question"], "origins": sorted(origins)})
        yield {"events": events, "questions": questions}


def longmemeval(instances: list[Json]) -> Iterator[Json]:
    """Sessions are numbered, since the published ids give the answer's away."""
    for instance in instances:
        if instance["question_id"].endswith("_abs"):  # it has no answer
            continue
        events, sessions = [], []
        haystack = (instance[f"haystack_{part}"] for part in ("session_ids", "dates", "sessions"))
        for number, (name, date, turns) in enumerate(zip(*haystack, strict=True)):
            session, start = f"s{number}", datetime.strptime(date, "%Y/%m/%d (%a) %H:%M")
            for place, turn in enumerate(turns):
                events.append(_event(session, f"{session}/{place}", start, place, turn["role"], turn["content"]))
            if name in instance["answer_session_ids"]:
                sessions.append(session)
        yield {"events": events, "questions": [{"query": instance["question"], "sessions": sessions}]}


def cmrc(passages: list[Json]) -> Iterator[Json]:
    """One project, with a session for each passage. The evidence is the first sentence that holds the answer."""
    events, questions = [], []
    for number, passage in enumerate(passages):
        sentences = filter(str.strip, re.split(r"(?<=[。！？])", passage["context_text"]))
        said = [
            _event(f"p{number}", f"p{number}/{place}", datetime(2026, 1, 1), place, "assistant", sentence)
            for place, sentence in enumerate(sentences)
        ]
        events += said
        for asked in passage["qas"]:
            if origins := [event["origin"] for event in said if str(asked["answers"][0]) in event["body"]]:
                questions.append({"query": asked["query_text"], "origins": origins[:1]})
    yield {"events": events, "questions": questions}


SETS = {"locomo": locomo, "longmemeval": longmemeval, "cmrc": cmrc}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.convert", description=__doc__.splitlines()[0])
    parser.add_argument("set", choices=SETS)
    parser.add_argument("file", type=Path, help="locomo10.json, longmemeval_s.json or cmrc2018_trial.json")
    parser.add_argument("--first", type=int, metavar="N", help="keep only so many conversations or histories")
    options = parser.parse_args()
    if (target := DATA / "retrieval" / f"{options.set}.jsonl.gz").exists():
        parser.error(f"{target} exists; remove it first")
    projects = list(islice(SETS[options.set](json.loads(options.file.read_bytes())), options.first))
    target.parent.mkdir(parents=True, exist_ok=True)
    with gzip.open(target, "wt", encoding="utf-8") as file:
        file.writelines(json.dumps(project, ensure_ascii=False) + "\n" for project in projects)
    print(f"Wrote {sum(len(project['questions']) for project in projects):,} questions to {target}")


if __name__ == "__main__":
    main()
