"""What a harness notes about a session becomes a fact, once for each change."""

from tests.transcripts import Claude, codex, dsh_log, exported, write_lines


def facts_of(world, records):
    world.run("thread", "import", write_lines(world.folder / "s1.jsonl", records))
    return [(line["meta"]["name"], line["body"]) for line in exported(world, raw=True) if line["kind"] == "fact"]


def test_claude_code_gives_branches_titles_and_pull_requests(world):
    claude = Claude(world.project)
    records = [claude.user("go on", gitBranch=branch) for branch in ("main", "main", "", "fix", "main")]
    records += [{"type": "ai-title", "aiTitle": "Fix login", "sessionId": "s1"}] * 2
    records += [{"type": "custom-title", "customTitle": "Mine", "sessionId": "s1"}]
    records += [claude.record("pr-link", prUrl="https://example.com/o/r/pull/4")]
    assert facts_of(world, records) == [
        ("folder", str(world.project)),
        *[("branch", branch) for branch in ("main", "fix", "main")],
        ("title", "Fix login"),
        ("user_title", "Mine"),
        ("pull_request", "https://example.com/o/r/pull/4"),
    ]


def test_codex_gives_its_checkout(world):
    git = {"commit_hash": "c8c252a", "branch": "fix", "repository_url": "https://example.com/o/r.git"}
    records = [
        codex("session_meta", id="s1", cwd=str(world.project), git=git),
        codex("event_msg", type="thread_name_updated", thread_name="Mine"),
    ]
    assert dict(facts_of(world, records)) == {
        "folder": str(world.project),
        "branch": "fix",
        "commit": "c8c252a",
        "remote": "https://example.com/o/r.git",
        "user_title": "Mine",
    }


def test_dsh_gives_titles_other_than_its_fallback(world):
    titles = [("session/title", {"title": kind, "source": {"kind": kind}}) for kind in ("fallback", "provider", "user")]
    assert facts_of(world, dsh_log(world.project, "s1", *titles))[1:] == [("title", "provider"), ("user_title", "user")]
