import pytest

from core.memory.detection import detect_in_message, detect_in_result
from core.text.intent import is_goal
from core.text.phrases import command_line, is_closing


def say(world, text, session="A"):
    event = world.append(session, text)
    return detect_in_message(world.ctx(session).but(source_event=event.id), text)


def use_tool(world, tool, arguments, *, error=False, session="A", project=None):
    call = f"call-{id(arguments)}-{tool}"
    world.append(session, kind="tool_call", tool=tool, call=call, input=arguments, project=project)
    result = world.append(session, "ok", "tool_result", call=call, error=error, project=project)
    return detect_in_result(world.ctx(session, project), result)


@pytest.mark.parametrize(
    "text",
    [
        *("Implement the login page", "please fix the crash when the session is closed", "Let's add rate limiting."),
        *(
            "Fix failed tests in the parser",
            "帮我实现登录功能",
            "请帮我修复登录",
            "修复会话结束时的崩溃",
            "帮我编写 AGENTS.md",
        ),
        *("帮我实现自动完成", "把日志模块重构一下", "给订单页加一个导出按钮", "麻烦修一下支付超时的问题"),
    ],
)
def test_a_task_is_a_goal(text):
    assert is_goal(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "配置文件是什么",
            "设计文档在哪里？",
            "部署失败了",
            "完成了登录功能",
            "不要删除这个文件",
            "配置文件在 config 目录",
        ),
        *(
            "Build failed with exit code 2",
            "Design docs are in the wiki",
            "Should we add caching?",
            "Don't fix the login",
        ),
        *("fix it", "Fix this:\nTraceback (most recent call last)", "> Implement the login page", "Add " + "x " * 200),
        *("配置没问题", "设计有点问题", "优化效果不明显", "把日志模块重构完了", "改天再说"),
        "<system-reminder>Implement the plan</system-reminder>",
    ],
)
def test_questions_reports_negations_and_pasted_text_are_no_goals(text):
    assert not is_goal(text)


@pytest.mark.parametrize(
    ("goal", "report"),
    [
        ("Implement the login page", "login page is done"),
        ("Implement the login page", "OK, I finished the login page today."),
        ("Fix flaky migrations", "the flaky migration is fixed, thanks"),
        ("帮我实现登录功能", "登录功能完成了"),
        ("帮我实现登录功能", "登录功能已经搞定。"),
    ],
)
def test_a_report_completes_the_goal_that_it_names(world, goal, report):
    say(world, goal)
    say(world, "Add a billing export")
    assert [(row.text, row.status) for row in say(world, report, "B")] == [(goal, "completed")]
    assert [row.text for row in world.ctx().records.open("goal")] == ["Add a billing export"]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "登录功能还没有完成",
            "登录功能完成了？",
            "登录功能完成了吗",
            "登录功能完成后再写测试",
            "帮我实现自动完成",
            "注册功能完成了",
        ),
        *("the login page is not done", "is the login page done", "once the login page is done, write tests"),
        *("the signup page is done", "the login page is almost done", "login page tests are done", "done"),
    ],
)
def test_doubt_or_another_subject_completes_nothing(world, text):
    goals = say(world, "帮我实现登录功能") + say(world, "Implement the login page")
    say(world, text)
    assert all(world.ctx().records.get("goal", goal.number).is_open for goal in goals)


@pytest.mark.parametrize(
    ("goal", "report"),
    [
        ("帮我实现订单导出功能", "订单导出的文档完成了"),
        ("Add rate limiting to the upload endpoint", "the upload endpoint is fixed"),
    ],
)
def test_a_report_on_something_beside_the_goal_completes_nothing(world, goal, report):
    say(world, goal)
    assert say(world, report) == []


def test_an_ambiguous_report_completes_nothing(world):
    say(world, "Implement the login page")
    say(world, "Implement the login API")
    assert say(world, "login is done") == []


def test_an_isolated_session_completes_no_shared_goal(world):
    say(world, "Implement the login page", "B")
    world.slash("/thread-iso", "A")
    assert say(world, "login page is done") == []


@pytest.mark.parametrize(
    "words", ["收工。", "done for today", "OK, let's call it a day!", "ok, done for today, thanks!", "今天就到这吧"]
)
def test_closing_twice_leaves_one_todo_for_each_own_goal(world, words):
    say(world, "Implement the login page")
    say(world, "Add a billing export", "B")
    assert [row.text for row in say(world, words)] == ["Implement the login page"]
    assert say(world, words) == []


def test_closing_words_inside_a_sentence_are_prose():
    assert not any(map(is_closing, ["we are not done for today", "done for today?", "收工之前修一下"]))


@pytest.mark.parametrize(
    ("phrase", "line"),
    [
        ("隔离", "/thread-iso"),
        ("Go private, please.", "/thread-iso"),
        ("恢复共享", "/thread-uniso"),
        ("把刚才的这个目标共享出去", "/thread-pub gol last"),
        ("Share that decision", "/thread-pub dec last"),
        (" $thread-reg dec x ", "/thread-reg dec x"),
        ("isolate the failing test", None),
        ("don't share that decision", None),
        ("run /thread-iso first", None),
    ],
)
def test_only_a_whole_message_is_a_command(phrase, line):
    assert command_line(phrase) == line


def test_a_markdown_write_is_one_titled_asset_that_edits_do_not_retitle(world):
    [asset] = use_tool(
        world, "Write", {"file_path": str(world.project / "d.md"), "content": "```\n# code\n```\n# Design"}
    )
    use_tool(world, "edit", {"file_path": "./d.md", "new_string": "## A section"})
    assert [(row.path, row.text) for row in world.ctx().records.open("asset")] == [("d.md", "Design")]
    assert world.slash(f"/why {asset.typed_id}").data["children"][0]["kind"] == "tool_call"


def test_other_spellings_of_a_write_are_recognised(world, scratch_home):
    hidden_project = scratch_home / ".work" / "app"
    hidden_project.mkdir(parents=True)
    created = {"command": "create", "path": str(hidden_project / "a.MD"), "file_text": "# A"}
    assert use_tool(world, "str_replace_editor", created, project=hidden_project)[0].path == "a.MD"
    patch = "*** Begin Patch\n*** Add File: docs/b.md\n+# 方案\n*** End Patch"
    assert use_tool(world, "apply_patch", patch)[0].text == "方案"


def test_failed_hidden_and_other_writes_are_no_assets(world):
    assert use_tool(world, "Write", {"file_path": "a.md", "content": "# A"}, error=True) == []
    assert use_tool(world, "write", {"file_path": ".claude/plan.md", "content": "# A"}) == []
    assert use_tool(world, "edit", {"file_path": "a.py", "new_string": "# A"}) == []
    assert use_tool(world, "str_replace_editor", {"command": "view", "path": "a.md"}) == []


def test_a_report_is_read_from_its_event(world):
    [report] = use_tool(world, "report", {"output": "\n# Findings\nthe cache leaks"})
    assert report.text == "Findings"
    assert "the cache leaks" in world.slash(f"/cat {report.typed_id}").text


@pytest.mark.parametrize("text", ["fix it up", "implement both", "fix 1 and 2", "clean up the rest", "帮我修复这个"])
def test_a_goal_needs_a_subject(text):
    assert not is_goal(text)
