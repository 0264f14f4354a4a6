"""A page of hits on the kind of log that coding leaves: repeats, narration, commits and one session that talks most."""

from types import SimpleNamespace

import pytest

from core.commands import navigate, search
from core.errors import NotFoundError
from core.memory import digests
from core.search.matches import spread

TOPICS = ["upload", "login", "billing", "export", "backup", "search", "profile", "invoice", "report", "signup"]


def shell(world, session, command, output):
    call = f"call-{command}"
    return (
        world.append(session, "", "tool_call", tool="Bash", call=call, input={"command": command}),
        world.append(session, output, "tool_result", tool="Bash", call=call),
    )


def fact(world, session, name, value, **fields):
    world.append(session, value, "fact", meta={"name": name}, searchable=False, **fields)
    digests.refresh(world.ctx())


def test_a_hit_names_the_title_of_its_session(finder, world):
    world.append("s", "Move the uploads to object storage")
    world.append("s", "The bucket needs a lifecycle rule.", "assistant_message")
    [hit] = finder.hits("lifecycle")
    assert hit["title"] == "Move the uploads to object storage"
    assert search.run(world.ctx(), "lifecycle").text.split("\t")[4:] == [hit["body"], hit["title"]]


def test_repeats_fold_into_one_hit_and_do_not_keep_others_off_the_page(finder, world):
    other = world.append("old", "a long note " * 30 + "on the flaky socket test", "tool_result")
    output = "the socket test is flaky: connection to the worker was refused after {} ms"
    runs = [world.append("s", output.format(number), "tool_result") for number in range(150)]
    repeated, last = sorted(finder.hits("flaky socket"), key=lambda hit: "similar" not in hit)
    assert {repeated["id"], *repeated["similar"]} == {run.typed_id for run in runs}
    assert last["id"] == other.typed_id


@pytest.mark.parametrize(
    "changed",
    [
        "in production the worker has a timeout of 30 seconds and is restarted by the supervisor when it is late",
        "in staging the worker has a timeout of 60 seconds and is restarted by the supervisor when it is late",
        "in staging the worker has a timeout of 30 seconds and is not restarted by the supervisor when it is late",
    ],
)
def test_messages_that_differ_in_one_word_that_matters_stay_apart(finder, changed):
    said = "in staging the worker has a timeout of 30 seconds and is restarted by the supervisor when it is late"
    finder.say(said, changed)
    assert len(finder.hits("worker timeout")) == 2


def test_one_session_does_not_fill_the_page(finder, world):
    world.append("quiet", "hello")
    world.append("quiet", "we put the cache behind a flag for the time being", "assistant_message")
    for topic in TOPICS * 12:
        world.append("loud", f"cache flag for {topic} {world._origins}", "assistant_message")
    assert {hit["session"] for hit in finder.hits("cache flag", limit=5)} == {"loud", "quiet"}


def test_a_sessions_further_hit_is_held_back_less_if_it_adds_a_word():
    def order(words):
        hits = [("a", 1.0, {0}), ("a", 0.9, words), ("b", 0.875, {0})]
        ranked = [SimpleNamespace(session=name, score=score, words=held, is_weak=False) for name, score, held in hits]
        return "".join(hit.session for hit in spread(ranked))

    assert (order({0}), order({1})) == ("aba", "aab")


@pytest.mark.parametrize(
    "command",
    [
        "git add src/upload.py && git commit -m \"$(cat <<'EOF'\n§\nEOF\n)\" && git push",
        "git add src/upload.py; git -C . commit -q -F - <<END\n§\nEND",
        'git add src/upload.py && git commit -am "§"',
        "cd api && git add src/upload.py && git commit --amend --message='§'",
    ],
)
@pytest.mark.parametrize("query", ["proxy buffers", "src/upload.py"])
def test_a_commits_hit_shows_its_message(finder, world, command, query):
    call, _ = shell(world, "s", command.replace("§", "Retry\n\nThe proxy buffers them."), "ok")
    [hit] = [hit for hit in finder.hits(query) if hit["id"] == call.typed_id]
    assert hit["body"].replace("⏎", " ").split() == ["Retry", "The", "proxy", "buffers", "them."]
    assert call.text[hit["offset"] :].startswith("Retry")


def test_another_program_on_a_commits_line_is_shown_when_it_is_what_matched(finder, world):
    shell(world, "s", "pytest -k flaky && git commit -m 'Retry uploads'", "ok")
    assert "pytest -k flaky" in finder.bodies("flaky")[0]


def test_a_conclusion_outranks_narration(finder, world):
    world.append("s", "go on")
    narration = world.append("s", "Now update the retry test:", "assistant_message")
    shell(world, "s", "make", "ok")
    conclusion = world.append("s", "The retry test now waits for the port, which made it stable.", "assistant_message")
    assert finder.ids("retry test") == [conclusion.typed_id, narration.typed_id]


def test_words_that_stand_together_beat_words_that_are_scattered(finder):
    filler = " and so on" * 100
    together, _ = finder.say(f"x{filler} signing key rotation{filler}", f"x signing{filler} key{filler} rotation")
    assert finder.ids("rotation of the signing key")[0] == together.typed_id


@pytest.mark.parametrize("typed", ["3fa9c1e", "3FA9C1", "3fa9c1e77b", "3fa9c1e77b" + "0" * 30])
def test_a_commit_is_found_by_any_length_of_its_hash(finder, world, typed):
    _, made = shell(world, "s", "git commit -m 'Retry uploads'", "[main 3fa9c1e] Retry uploads\n 2 files changed")
    shell(world, "later", "git log --oneline", "3fa9c1e Retry uploads")
    first = finder.hits(typed)[0]
    assert (first["id"], first["body"][slice(*first["marks"][0])]) == (made.typed_id, "3fa9c1e")
    assert finder.hits("3fa9c2e") == []


def test_in_narrows_to_a_session_by_its_short_id_or_by_one_of_its_events(finder, world):
    wanted = world.append("266b3f40-1111-4222-8333-444444444444", "heron at dawn")
    world.append("other", "heron at dusk")
    assert finder.ids("heron", inside="266b3f40") == finder.ids("heron", inside=wanted.typed_id) == [wanted.typed_id]
    with pytest.raises(NotFoundError):
        finder.hits("heron", inside="absent")


def test_an_answer_that_holds_little_of_the_query_says_so(finder, world):
    finder.say("the queue is drained at night", "lunch")
    weak, strong = (search.run(world.ctx(), query) for query in ("kafka consumer queue lag", "queue drained"))
    assert weak.data["weak"] and "weak" in weak.notes[0]
    assert "weak" not in strong.data and not strong.notes


def test_an_agent_never_finds_the_prompt_that_it_is_answering(world):
    earlier = world.append("s", "we chose redis for the session cache")
    prompt = world.append("s", "why did we choose redis for the session cache?")
    musing = world.append("s", "Let me look up why we chose redis.", "assistant_message")
    with (live := world.ctx("s")).store.transaction():
        live.state.heard_at = live.now()

    def found(command, ctx):
        return {hit["id"] for hit in command(ctx, "redis").data["results"]}

    for command in (search.run, navigate.grep):
        assert found(command, world.ctx("s", actor="agent")) == {earlier.typed_id}
        assert found(command, world.ctx("other", actor="agent")) == {one.typed_id for one in (earlier, prompt, musing)}


def test_a_rewound_turn_is_marked_and_ranks_lower(finder, world):
    rewound = world.append("s", "We migrated to MongoDB", "assistant_message", meta={"rewound": True})
    kept = world.append("s", "In the end nothing was migrated, and MongoDB is not used here.", "assistant_message")
    hits = finder.hits("migrated to MongoDB")
    assert [(hit["id"], "rewound" in hit) for hit in hits] == [(kept.typed_id, False), (rewound.typed_id, True)]
    assert "[rewound" in navigate.cd(world.ctx(), rewound.typed_id).text


def test_a_session_is_found_by_a_title_or_branch_that_no_message_holds(finder, world):
    world.append("s", "go on")
    fact(world, "s", "title", "Pelican migration")
    fact(world, "s", "branch", "fix/osprey-leak")
    for query in ("pelican migrations", "osprey"):
        [hit] = finder.hits(query)
        assert (hit["id"], hit["kind"], hit["title"]) == ("s", "session", "Pelican migration")
    assert finder.hits("pelican", kind="user_message") == finder.hits("pelican -osprey") == []


def test_an_isolated_title_is_not_found_by_others(finder, world):
    world.append("s", "go on")
    fact(world, "s", "title", "Pelican migration", private=True)
    assert finder.hits("pelican") == finder.hits("pelican", kind="session") == []


def test_the_kind_session_searches_whole_digests(finder, world):
    for session, request in (("a", "Speed up the nightly export"), ("b", "Rename the billing module")):
        world.append(session, request)
        world.append(session, "Done. The cause was a missing index on the invoices.", "assistant_message")
    assert finder.ids("billing index", kind="session") == ["b", "a"]
    assert set(finder.ids("", kind="session")) == {"a", "b"}


@pytest.mark.parametrize(
    ("sentence", "word", "absent"),
    [
        ("เราย้ายฐานข้อมูลไปที่เซิร์ฟเวอร์ใหม่แล้ว", "ฐานข้อมูล", "ลูกค้า"),
        ("กินข้าวก่อนทำงานกับredisวันนี้", "ข้าว", "ข่าว"),
        ("กินข้าวก่อนทำงานกับredisวันนี้", "ทำงาน", "งานทำ"),
        ("กินข้าวก่อนทำงานกับredisวันนี้", "redis", "mysql"),
        ("ພວກເຮົາຍ້າຍຖານຂໍ້ມູນແລ້ວ", "ຂໍ້ມູນ", "ລູກຄ້າ"),
        ("យើងបានផ្លាស់ទីមូលដ្ឋានទិន្នន័យហើយ", "ទិន្នន័យ", "អតិថិជន"),
        ("ဒေတာဘေ့စ်ကိုဆာဗာအသစ်သို့ရွှေ့ပြီးပြီ", "ဆာဗာ", "ဖောက်သည်"),
        ("ང་ཚོས་གྲངས་མཛོད་སྤོས་ཟིན།", "མཛོད", "ཚོང"),
    ],
)
def test_a_word_is_found_inside_a_sentence_without_spaces(finder, sentence, word, absent):
    finder.say(sentence)
    for query in (word, f'"{word}"'):
        [hit] = finder.hits(query)
        assert [hit["body"][start:end] for start, end in hit["marks"]] == [word]
    assert finder.hits(absent) == []


def test_a_question_without_spaces_finds_the_sentence_that_shares_its_words(finder):
    wanted, _ = finder.say("เราย้ายฐานข้อมูลไปที่เซิร์ฟเวอร์ใหม่แล้ว", "วันนี้อากาศดีมาก")
    assert finder.ids("ฐานข้อมูลอยู่ที่ไหน") == [wanted.typed_id]
