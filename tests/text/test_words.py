"""The analyser of words and the reader of dates, which every part that compares texts shares."""

import os
import subprocess
import sys
import time

import pytest

from core import clock
from core.text.common_words import EVERYDAY, GRAMMAR, ROUTINE
from core.text.dates import periods_in, typed_time
from core.text.tokens import index_text
from core.text.words import content_terms, stems_of, words_in


@pytest.mark.parametrize(
    ("text", "grade", "words"),
    [
        ("Fixes the committed seed in C++, not C", GRAMMAR, "fixes committed seed cplusplus c"),
        ("Fixes the committed seed in C++, not C", EVERYDAY, "committed seed cplusplus c"),
        ("Fixes the committed seed in C++, not C", ROUTINE, "seed cplusplus c"),
        ("请帮我修改一下redis的连接池", EVERYDAY, "redis 连接 接池"),
        ("請幫我檢查這個快取", EVERYDAY, "快取"),
        ("認証のテストを修正してください", EVERYDAY, "認証 テス スト"),
        ("認証のテストを修正してください", ROUTINE, "認証"),
        ("ＲＥＤＩＳ しりとり", GRAMMAR, "redis しり りと とり"),
    ],
)
def test_each_grade_leaves_out_more_of_the_common_words(text, grade, words):
    assert words_in(text, grade) == words.split()


@pytest.mark.parametrize(
    "text",
    ["Migrating F# to C++20", "用redis缓存连接池", "café and cafe\u0301", "हिन्दी में लिखो", "배포합니다", "İstanbul"],
)
def test_every_term_of_a_text_is_one_that_the_index_holds_for_it(text):
    indexed = index_text(text).decode()
    assert set() < content_terms(text) <= set(stems_of([indexed])[indexed])


def test_chinese_and_japanese_are_analysed_without_a_dictionary():
    program = "import sys, core.text.words as w; print(len(w.distinctive_terms('连接池 認証')), *sys.modules)"
    count, *modules = subprocess.check_output([sys.executable, "-X", "utf8", "-c", program], text=True).split()
    assert count == "3" and not {"jieba", "whoosh"}.intersection(modules)


@pytest.fixture(params=["UTC", "Asia/Tokyo", "America/Los_Angeles"])
def any_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot change its zone in a process")
@pytest.mark.parametrize("words", ["last week", "last month", "yesterday", "last friday", "3 days ago", "上周", "先週"])
def test_words_name_the_same_days_in_an_option_and_in_a_query(monkeypatch, any_zone, words):
    monkeypatch.setattr(clock, "now", lambda: "2026-03-08T20:00:00.000Z")  # Monday in Tokyo, Sunday elsewhere
    [(start, end)] = periods_in(f"the upload fix from {words}", clock.now())
    first, last = (clock.epoch_ms(typed_time(words, end_of_day=is_end)) for is_end in (False, True))
    assert (start * 3_600_000, end * 3_600_000) == (first, last + 1)


@pytest.mark.parametrize("text", ["a 3d model", "a timeout of 30 days", "the monday report", "you may retry"])
def test_a_word_that_only_looks_like_a_time_names_none(text):
    assert periods_in(text, "2026-03-08T20:00:00.000Z") == []
