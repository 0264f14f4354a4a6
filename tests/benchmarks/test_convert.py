"""Each public set's format becomes events, and questions that name them."""

from tests.benchmarks import convert


def test_locomo_keeps_captions_and_only_questions_that_have_evidence():
    turn = {"speaker": "Ann", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a heron"}
    asked = [
        {"question": "Which bird?", "evidence": ["D1:1; D9:9"], "category": 1},
        {"question": "Which fish?", "evidence": ["D1:1"], "category": 5},
    ]
    talk = {"session_1": [turn], "session_1_date_time": "1:56 pm on 8 May, 2023"}
    [project] = convert.locomo([{"conversation": talk, "qa": asked}])
    assert [(event["ts"], event["body"]) for event in project["events"]] == [
        ("2023-05-08T13:56:00Z", "Ann: Look! a heron")
    ]
    assert project["questions"] == [{"query": "Which bird?", "origins": ["D1:1"]}]


def test_longmemeval_hides_which_session_answers_and_skips_abstentions():
    instance = {
        "question": "Which bird?",
        "haystack_session_ids": ["filler", "answer_1"],
        "haystack_dates": ["2023/05/20 (Sat) 02:33"] * 2,
        "haystack_sessions": [[{"role": "user", "content": "hello"}], [{"role": "assistant", "content": "a heron"}]],
        "answer_session_ids": ["answer_1"],
    }
    [project] = convert.longmemeval([instance | {"question_id": name} for name in ("1", "1_abs")])
    assert [event["kind"] for event in project["events"]] == ["user_message", "assistant_message"]
    assert project["questions"] == [{"query": "Which bird?", "sessions": ["s1"]}]


def test_cmrc_labels_the_sentence_that_holds_the_answer():
    passage = {"context_text": "河边有鸟。那是苍鹭。", "qas": [{"query_text": "是什么鸟？", "answers": ["苍鹭"]}]}
    [project] = convert.cmrc([passage])
    assert project["questions"] == [{"query": "是什么鸟？", "origins": ["p0/1"]}]
