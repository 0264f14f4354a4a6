"""Words, scripts and syntax."""

import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.errors import LimitError, UsageError
from core.search import chinese
from core.text.dates import periods_in
from core.text.tokens import index_text

SENTENCE = "我们决定把用户身份验证改成短信，重跑gen-itgc后通过"


@pytest.mark.parametrize(
    ("stored", "query"),
    [
        *(
            (SENTENCE, word)
            for word in ("身份验证", "用户", "短", "itgc", "gen-itgc", "为什么改成短信？", '"验证改成"')
        ),
        ("数据库连接池已满", "连接"),
        ("中华人民共和国", "人民"),
        ("𠮷野家で食べた", "𠮷野"),
        ("今日はしりとりをしよう", "しりとり"),
        ("내일 배포합니다", "배포"),
        ("Введите пароль", "Пароль"),
        ("meet at the café", "cafe"),
        ("meet at the cafe", "café"),
        ("हिन्दी में लिखो", "हिन्दी"),
        ("ＦＵＬＬ width", "full"),
        ("migrations were running", "run migration"),
        ("we built it twice", "build"),
        ("\x1b[31mfailure\x1b[0m", "failure"),
        *(("call getUserById(id)", name) for name in ("UserBy", "user by id", "getUserById", "getuserbyid")),
        ("def get_user_by_id():", "getUserById"),
        ("class HTTPServerError", "server"),
        ("written in JavaScript", "javascript"),
        ("see src/user_service.py", "service.py"),
        ("this AND that", "AND"),
        ("it's fine", "it's"),
        ("due 2026-03-14", "2026-03-14"),
        ("say hi", 'say "hi'),
        ("in python", "(python"),
        ("kind: Deployment", "kind:Deployment"),
        ("open file:///tmp/x.html", "file:///tmp/x.html"),
        ("rm -rf build", "-rf"),
    ],
)
def test_finds_and_marks_the_word(finder, stored, query):
    wanted, _ = finder.say(stored, "something else entirely, ошибка 别的东西")
    [hit] = finder.hits(query)
    assert hit["id"] == wanted.typed_id
    assert hit["marks"]


@pytest.mark.parametrize("query", ["the unicorn", "ошибки нет тут", "*", "短裤", "pve-02", "NEAR(a b)"])
def test_shared_letters_and_stop_words_make_no_hit(finder, query):
    finder.say("the horse", "Введите пароль", SENTENCE, "pve-01")
    assert finder.hits(query) == []


@pytest.mark.parametrize(
    ("exact", "near"),
    [
        ("foo_bar.py", "foo bar py"),
        ("C++", "C c# -c"),
        ("C#", "C c++"),
        ("a::b", "a.b a b"),
        ("pve-01", "pve 01"),
        ("getUserById", "get user by id"),
    ],
)
def test_the_exact_spelling_ranks_first(finder, exact, near):
    wanted, _ = finder.say(f"a somewhat longer note that mentions {exact} once", near)
    assert finder.ids(exact)[0] == wanted.typed_id


def test_phrases_are_required_and_minus_words_excluded(finder):
    finder.say("connection pool is full", "pool the connection", "connection pool for redis")
    assert set(finder.bodies('"connection pool"')) == {"connection pool is full", "connection pool for redis"}
    assert finder.bodies('"connection pool" -redis') == ["connection pool is full"]
    assert finder.bodies('pool -"connection pool"') == ["pool the connection"]


def test_a_title_quoted_in_a_question_is_not_required(finder):
    finder.say("I finished the novel in March")
    assert finder.hits('When did I finish the novel "Middlemarch"?')


def test_fields_narrow_by_kind_tool_and_file(finder, world):
    said = world.append("s", "fix the retry")
    edit = world.append("s", kind="tool_call", tool="Edit", call="1", input={"file_path": "src/net.py", "new": "retry"})
    edited = world.append("s", "retry added", "tool_result", call="1")
    ran = world.append("s", kind="tool_call", tool="Bash", call="2", input={"command": "make retry"})
    assert finder.ids("retry kind:user") == [said.typed_id]
    assert finder.ids("retry tool:bash") == [ran.typed_id]
    assert set(finder.ids("retry file:net.py")) == {edit.typed_id, edited.typed_id}
    assert set(finder.ids("retry -tool:edit")) == {said.typed_id, ran.typed_id}
    assert finder.ids("tool:Bash") == [ran.typed_id]


def test_an_empty_or_endless_query_is_refused(finder):
    finder.say("anything")
    with pytest.raises(UsageError):
        finder.hits("  ")
    with pytest.raises(LimitError):
        finder.hits("word " * 3000)


SYNTAX = st.sampled_from(
    [*'"-+*^():~ \0\ud800', "AND", "NOT", "kind:", "tool:", "file:", "pool", "连接", "May 32", "C++"]
)


@settings(max_examples=150, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
@given(st.lists(SYNTAX | st.text(max_size=3), min_size=1, max_size=8).map("".join).filter(str.strip))
def test_no_query_is_an_error(finder, world, query):
    if not world.ctx().store.exists:
        finder.say("pool 连接")
        world.slash("/reg dec a pool of 连接")
    finder.hits(query)
    world.close()


@given(st.text())
def test_any_text_can_be_indexed(text):
    index_text(text).decode()


def test_a_few_dictionary_entries_segment_as_the_whole_dictionary_does():
    jieba, _ = chinese._jieba()
    whole = jieba.Tokenizer()
    with open(os.path.join(os.path.dirname(jieba.__file__), "dict.txt"), "rb") as file:
        whole.FREQ, whole.total = whole.gen_pfdict(file)
    whole.initialized = True
    assert whole.total == chinese._TOTAL_FREQUENCY
    for run in ("我们决定把用户身份验证改成短信", "中华人民共和国数据库连接池", "一丁点儿龟龙麟凤", "南京市长江大桥"):
        assert chinese.segment(run) == list(whole.cut(run, HMM=False))


@pytest.mark.parametrize("text", ["on 14 March 2026", "March 14th, 2026", "2026-03-14", "2026年3月14日", "yesterday"])
def test_spellings_of_a_day(text):
    [(start, end)] = periods_in(text, "2026-03-15T10:00:00.000Z")
    assert (start * 3600, end - start) == (1_773_446_400, 24)
