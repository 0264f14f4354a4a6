import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from ruamel.yaml import YAML

from core.commands.improve import entries, learn, review, tools
from core.errors import NotFoundError, ThreadError
from core.learning.entries import drafts, library
from core.learning.entries.entry import Entry
from core.learning.lineage import entry_tree, made_from
from core.live.drafts_note import drafts_note

# Approves a draft, and is killed just before its nth change to the file system.
DIES_APPROVING = """
import os, signal, sys
from core.commands.acting import shell_context
from core.commands.improve import review
left = int(sys.argv[2])
def watch(event, _):
    global left
    if event in ("os.rename", "os.remove", "os.link") and (left := left - 1) == 0:
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(watch)
review.approve(shell_context(), sys.argv[1])
"""


def draft(user, name="lesson-new", **fields):
    entry = Entry(name, "Use pnpm", prevention="Never npm.", keywords="pnpm").but(**fields)
    return drafts.write(user.ctx.home, entry, "distillation", user.now()).id


def proposal(user, title="Pin node", **wording):
    source = user.add(title, "Write the version into .nvmrc.", **{"keywords": "node"} | wording)
    session = user.session(source)
    for _ in range(3):
        session.good_turn("upgrade node")
    return source, next(one.id for one in drafts.pending(user.ctx.home) if one.graduates == source)


def front_matter(path):
    return YAML(typ="safe").load(path.read_text(encoding="utf-8").split("---\n")[1])


def test_approval_disables_a_predecessor_and_keeps_it(user):
    old = user.add("Use npm", keywords="pnpm")
    name = draft(user, supersedes=old)
    assert drafts_note(user.ctx)[0] == 1 and "Use npm" in user.session().prompt("pnpm")
    user.world.slash(f"/improve-review approve {name}")
    sent = user.session("s2").prompt("pnpm")
    assert "Use pnpm" in sent and "Use npm" not in sent
    assert not user.entry(old).enabled and drafts_note(user.ctx)[0] == 0


@pytest.mark.parametrize("name", ["../lessons", "/etc/passwd", "", "nope"])
def test_only_a_listed_draft_can_be_named(user, name):
    user.add("Kept")
    draft(user)
    with pytest.raises(NotFoundError):
        review.reject(user.ctx, name)
    assert "Kept" in user.lessons.read_text()


def test_a_models_approval_needs_the_users_yes(user):
    agent, asked = user.world.ctx("s1", actor="agent"), {"action": "approve", "id": (name := draft(user))}
    assert name in tools.review_drafts(agent, {}, None).text and tools.review_question(agent, {}) is None
    assert "Never npm." in tools.review_question(agent, asked)
    assert f"/improve-review approve {name}" in tools.review_drafts(agent, asked, None).text
    tools.review_drafts(agent, asked, False)
    with pytest.raises(ThreadError, match="Only the user"):
        review.run(agent, "approve", name)
    assert library.searchable_entries(user.ctx) == []
    tools.review_drafts(agent, asked, True)
    assert user.entry(name).confirmed
    assert not tools.review_drafts(agent, {"action": ["approve"]}, True).ok


def test_an_agent_sees_no_draft_of_another_project(user):
    name = draft(user, project=str(user.other_project))
    agent = user.world.ctx("s1", actor="agent")
    assert review.listing(agent, all_projects=True).data["count"] == drafts_note(agent)[0] == 0
    assert not tools.review_drafts(agent, {"action": "approve", "id": name}, True).ok


def test_a_draft_that_changed_on_screen_is_not_approved(user):
    shown = drafts.find(user.ctx, draft(user)).entry
    entries.edit(user.ctx, shown.id, {"prevention": "Something else."})
    with pytest.raises(ThreadError, match="has changed"):
        review.approve(user.ctx, shown.id, as_seen=shown)


def test_uses_count_only_relevant_entries_in_turns_that_went_well(user):
    name, bystander = user.add("Pin node", keywords="node"), user.add("Tabs", keywords="tabs")
    session = user.session(improve__mode="strict", capture__enabled=False, graduation__enabled=False)
    session.prompt("upgrade node")
    session.run("ls")
    session.fail("make", times=2)
    session.end_turn()
    session.good_turn("something else")
    assert user.entry(name).hits == 0
    stages = []
    for _ in range(5):
        session.good_turn("upgrade node")
        session.end_turn()
        stages.append(user.entry(name).maturity)
    assert stages == ["draft", "validated", "validated", "validated", "core"]
    assert user.entry(bystander).hits == 0 and drafts.pending(user.ctx.home) == []


def test_graduation_writes_the_edited_text_for_each_installed_harness_and_only_once(user, scratch_home, monkeypatch):
    monkeypatch.setenv("DSH_HOME", str(scratch_home / "moved"))
    for folder in (".claude", ".codex"):
        (scratch_home / folder).mkdir()
    source, name = proposal(user, applies_when="upgrading: node")
    assert list(scratch_home.rglob("SKILL.md")) == []
    entries.edit(user.ctx, name, {"prevention": "Use volta. !`touch ran`"})
    review.approve(user.ctx, name)
    for folder in ("moved", ".claude", ".agents"):
        skill = scratch_home / folder / "skills" / "pin-node" / "SKILL.md"
        assert front_matter(skill) == {"name": "pin-node", "description": "Pin node. Use when: upgrading: node"}
        assert "Use volta." in skill.read_text() and "!`" not in skill.read_text()
    assert "Pin node" in user.session("later").good_turn("upgrade node")
    assert user.entry(source).maturity == "core" and drafts.pending(user.ctx.home) == []


def test_a_declined_skill_is_not_proposed_again(user):
    _, name = proposal(user)
    review.reject(user.ctx, name)
    user.session("later").good_turn("upgrade node")
    assert drafts.pending(user.ctx.home) == []


def test_an_existing_skill_stays_and_a_duplicate_is_flagged(user, scratch_home):
    (existing := scratch_home / ".claude" / "skills" / "pin-node" / "SKILL.md").parent.mkdir(parents=True)
    existing.write_text("Mine")
    twin = user.add("Pin the node", "Write the version into .nvmrc!")
    _, name = proposal(user)
    flagged = " ".join(review.listing(user.ctx).data["drafts"][0]["warnings"])
    assert f"duplicate of {twin}" in flagged and "A skill named pin-node exists" in flagged
    review.approve(user.ctx, name)
    assert existing.read_text() == "Mine" and (existing.parent.parent / "pin-node-2" / "SKILL.md").exists()


@pytest.mark.parametrize("title", ['修复: "x"', "../../up\n---\nname: evil", "é" * 200 + " -"])
def test_any_title_gives_a_valid_skill(user, scratch_home, title):
    review.approve(user.ctx, proposal(user, title)[1])
    skill, *_ = scratch_home.rglob("skills/*/SKILL.md")
    found = front_matter(skill)
    assert found["name"] == skill.parent.name and len(found["name"]) <= 64 and "Use when: node" in found["description"]
    assert all(part.isascii() and part.isalnum() for part in found["name"].split("-"))


def test_lineage_runs_from_the_event_to_the_rule_and_the_skill(user):
    session = user.session()
    said = session.store("No, start postgres first or you get ECONNREFUSED")
    session.end_turn()
    name = learn.distill(user.ctx).data["drafts"][0]["id"]
    assert [(node["id"], node["kind"]) for node in made_from(user.ctx, said)] == [(name, "draft")]
    review.approve(user.ctx, name)
    for _ in range(3):
        session.good_turn("seed postgres")
    review.approve(user.ctx, drafts.pending(user.ctx.home)[0].id)
    session.fail("npm run seed")
    assert [node["kind"] for node in entry_tree(user.ctx, name)["children"]] == [
        "user_message",
        "draft",
        "rule",
        "skill",
    ]
    assert entry_tree(user.world.ctx(project=user.other_project), name) is None


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
@pytest.mark.parametrize("is_skill", [False, True])
def test_approval_killed_at_any_step_is_all_or_nothing(user, scratch_home, is_skill):
    for folder in (".dsh", ".claude"):
        (scratch_home / folder).mkdir()
    for step in range(1, 20):
        if is_skill:
            old, name = proposal(user, f"Pin node {step}", keywords=f"node n{step}")
        else:
            name = draft(user, f"lesson-{step}", supersedes=(old := user.add(f"Old {step}")))
        code = subprocess.run([sys.executable, "-c", DIES_APPROVING, name, str(step)]).returncode
        waits = name in [one.id for one in review.waiting_drafts(user.ctx)]
        if is_skill:
            files = list(scratch_home.glob(f".[dc]*/skills/pin-node-{step}/SKILL.md"))
            assert (len(files), bool(user.entry(old).skill)) == ((0, False) if waits else (2, True))
            entries.switch(user.ctx, old, enabled=False)
        else:
            assert user.entry(old).enabled == waits != (name in [one.id for one in library.all_entries(user.ctx.home)])
        if code == 0:
            break
        assert code == -signal.SIGKILL
    assert step > 2 and not waits


def test_sixteen_processes_lose_nothing_and_approve_once(user):
    name = draft(user)
    adding = [("add", "lesson", "--title", f"Rule {number}", "--prevention", "Do it.") for number in range(12)]
    with ThreadPoolExecutor(16) as pool:
        done = list(
            pool.map(lambda words: user.world.run("improve", *words, code=None), adding + [("approve", name)] * 4)
        )
    assert sorted(one.returncode for one in done) == [0] * 13 + [1] * 3
    assert len(library.searchable_entries(user.ctx)) == 13
    assert {path.stat().st_mode & 0o077 for path in user.folder.rglob("*")} == {0} or os.name == "nt"
