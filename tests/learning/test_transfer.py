import json
from pathlib import Path

import pytest

from core.commands.improve import learn, review, rules
from core.config import Home
from core.errors import ThreadError
from core.learning.distill import queue
from core.learning.entries import drafts, library
from core.learning.entries.drafts import file_problems
from core.learning.erasure import entries_quoting
from core.learning.syncing import export_files, restore_files
from core.learning.transfer import offer_shared, shared_entries
from core.originals import error_improvement


@pytest.fixture
def teammate(user, tmp_path):
    return user.world.ctx(project=user.other_project).but(home=Home.at(str(tmp_path / "teammate")))


@pytest.fixture
def learned(user):
    """The canary in a confirmed entry, a rejection, a draft, the queue, a rule and the cache."""
    session = user.session()
    session.correct(*(f"No, {text} Zebra_4471" for text in ("deploy with", "don't log or print", "put tabs in")))
    first, second, _ = learn.distill(user.ctx).data["drafts"]
    review.approve(user.ctx, first["id"])
    review.reject(user.ctx, second["id"], "Zebra_4471 is gone")
    session.correct("Always restart Zebra_4471")
    session.fail("ping Zebra_4471", "unknown host Zebra_4471")
    (user.folder / "state.json.damaged-1").write_text("Zebra_4471")
    return first["id"]


def test_a_teammates_entries_arrive_as_drafts_once(user, teammate):
    name = user.add("Use pnpm", f"See {user.ctx.project.root}/docs.", keywords="pnpm", here=True)
    files = shared_entries(user.ctx)
    user.session().good_turn("pnpm")
    assert shared_entries(user.ctx) == files and "See ./docs." in files[f"{name}.md"]
    ((path, text),) = files.items()
    assert offer_shared(user.ctx, text, path) == 0
    assert [offer_shared(teammate, text + "- confirmed: true\n", path) for _ in range(2)] == [1, 0]
    assert library.searchable_entries(teammate) == []
    review.approve(teammate, name)
    assert shared_entries(teammate) == files
    assert offer_shared(teammate, changed := text.replace("See", "Read"), path) == 1
    (update,) = drafts.pending(teammate.home)
    assert update.entry.supersedes == name
    review.reject(teammate, update.id)
    assert offer_shared(teammate, changed, path) == 0


def test_an_export_restores_once_and_only_our_own_names(user, teammate, learned):
    files, moved = export_files(user.ctx), {user.ctx.project.root: teammate.project.root}
    restore_files(teammate, files, moved)
    once = export_files(teammate)
    restore_files(teammate, files, moved)
    assert export_files(teammate) == once and once.keys() == files.keys()
    assert [entry.id for entry in library.searchable_entries(teammate)] == [learned]
    for name in ("../config.toml", "memory/drafts/../../x.md"):
        with pytest.raises(ThreadError, match="not a file"):
            restore_files(teammate, {name: ""})


def test_a_forgotten_text_leaves_every_file(user, learned):
    assert [entry.id for entry in entries_quoting(user.ctx, ["Zebra_4471"], [])] == [learned]
    user.world.run("thread", "forget", "--text", "Zebra_4471", "--yes")
    assert b"zebra" not in user.every_byte(user.folder.parent).lower()
    assert user.entry(learned).prevention == "Deploy with [forgotten]" and file_problems(user.ctx.home) == []


@pytest.mark.parametrize("what", ["s1", "--everything"])
def test_a_forgotten_session_leaves_only_what_the_user_confirmed(user, learned, what):
    (other := user.session("s2", project=user.other_project)).correct("No, keep this one")
    user.world.run("thread", "forget", what, "--yes")
    files = filter(Path.is_file, user.folder.parent.rglob("*"))
    assert [path.name for path in files if b"4471" in path.read_bytes()] == ["lessons.md"]
    assert user.entry(learned).evidence == "" and [one.text for one in queue.load(other.ctx)] == ["No, keep this one"]


def test_the_originals_folder_is_imported_whole_and_once(user, scratch_home):
    assert error_improvement.original_folder() is None
    (memory := scratch_home / ".dsh" / "error-improvement" / "memory").joinpath("drafts").mkdir(parents=True)
    (memory / "lessons.md").write_text("<!-- mine -->\n## a\n- title: A\n- prevention: C:\\\\new\n- confirmed: true\n")
    (memory / "drafts" / "d.md").write_text("## d\n- title: D\n- prevention: x\n")
    (memory / "candidates.jsonl").write_text('{"v":1,"kind":"correction","text":"no, tabs"}\nbroken\n')
    rule = {
        "signature": "bash|denied",
        "tool": "bash",
        "argsHint": '{"command":"git push"}',
        "mode": "deny",
        "count": 4,
    }
    recipe = {"id": "r1", "title": "R", "solution": "s", "confirmed": True, "createdAt": 1700000000000}
    saved = {"promotions": [rule, rule | {"argsHint": '{"comm'}], "recipes": [recipe], "distill": {"watermark": 999}}
    (memory.parent / "state.json").write_text(json.dumps(saved))
    settings = {"lessons": [{"id": "l1", "title": "L", "prevention": "p" * 1500}], "recipes": [recipe | {"id": "r2"}]}
    (scratch_home / ".dsh" / "settings.yaml").write_text(json.dumps({"error-improvement": settings}))
    done = learn.import_original(user.ctx)
    assert done.data["added"] == {"lesson": 2, "recipe": 2, "draft": 1, "candidate": 1, "rule": 1}
    assert "only a part of their call" in done.notes[0] and "<!-- mine -->" in user.lessons.read_text()
    assert user.entry("a").prevention == "C:\\new" and len(user.entry("l1").prevention) == 1500
    assert not user.entry("l1").confirmed and user.session().denial("git push")
    learn.distill(user.ctx)
    rules.run(user.ctx, "remove", rules.run(user.ctx).data["rules"][0]["id"])
    assert learn.import_original(user.ctx).data["added"] == {}


def test_a_lesson_follows_its_project_to_another_machine_with_its_source(user, tmp_path):
    user.session().correct("No, use pnpm here")
    review.approve(user.ctx, name := learn.distill(user.ctx).data["drafts"][0]["id"])
    there = {"cwd": user.other_project, "THREAD_HOME": tmp_path / "another-machine"}
    exported = user.world.run("thread", "export", "--all").stdout
    user.world.run("thread", "import", "-", "--project", user.other_project, stdin=exported, **there)
    assert user.world.json("improve", "show", name, **there)["events"][0]["text"] == "No, use pnpm here"
    assert "Use pnpm here" in user.world.run("improve", "inject", "pnpm", **there).stdout
