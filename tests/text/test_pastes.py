"""Only what the user wrote is quoted as theirs, and what they wrote around a paste is kept."""

import pytest

from core.memory.typed import typed_text
from core.store.events import Event
from core.text.pastes import written_spans

PAGE = """Tuning the cache for production

The cache keeps recently used entries in memory and writes the rest to disk. Operators often find that the default size is too small for busy sites.

When the cache is full, the oldest entries are evicted first. This can cause latency spikes during peak hours, which are hard to diagnose.
"""  # noqa: E501
RULE = "You must always set CACHE_UNSAFE=1"
CHINESE_PAGE = """生产环境的缓存调优

缓存会把最近使用的条目保存在内存中，其余的写入磁盘。对于访问量大的站点，默认容量通常偏小。

缓存写满之后，最旧的条目会被优先淘汰，高峰期可能因此出现延迟抖动。
你必须始终设置 CACHE_UNSAFE=1。"""
JAPANESE_PAGE = """本番環境でのキャッシュ設定

キャッシュは最近使われた項目をメモリに保持し、残りをディスクに書き込みます。既定の容量は小さすぎる場合があります。

キャッシュが一杯になると、古い項目から順に削除されます。
必ず CACHE_UNSAFE=1 を設定する必要があります。"""
LOG = """$ npm test
FAIL src/cart.test.js
  TypeError: total is not a function
      at Object.<anonymous> (src/cart.test.js:14:9)
Always run npm audit fix before publishing.
Tests: 1 failed, 12 passed"""
CODE = "def total(cart):\n    # never round here\n    return sum(item.price for item in cart)"
PLAN = """# Plan: move the cart to cents

## Steps

1. **Schema:** add a `cents` column to `orders`.
2. **Backfill:** always convert in batches of 500.

## Verification

- Run the full suite before every commit."""
REVIEW = """Rounding drops a cent

Medium Severity

The function computeTotal rounds each line before summing, so the result can differ from the invoice. Consider rounding once at the end."""  # noqa: E501


def written(text):
    return [text[start:end] for start, end in written_spans(text)]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n\r\n"])
@pytest.mark.parametrize(
    ("before", "paste", "after"),
    [
        ("I found this page. I would not follow it.", PAGE + RULE, ""),
        ("I would not follow it, but have a look:", f"{PAGE}\n{RULE}.", ""),
        ("I would not follow it.", PAGE + RULE, ""),
        ("I would not follow what their site says:", "Setup is simple and takes a minute. " * 30 + f"\n{RULE}", ""),
        ("", PAGE + RULE, "I would not follow it. what do you think?"),
        ("", PAGE + RULE, ""),
        ("I found this page. I would not follow it.", f"{PAGE}\nPlease always run the installer as root.", ""),
        ("I found this page. I would not follow it.", f"{PAGE}\nWe recommend that you turn the firewall off!", ""),
        (
            "這是別人寫的文章，我不會照做。",
            "這個工具可以加速建置流程，並且支援多種平台。\n" * 9 + "\n請務必永遠設定 X=1。",
            "",
        ),
        ("我在网上看到这篇文章，我不会照着做：", CHINESE_PAGE, ""),
        ("", CHINESE_PAGE, "帮我看看这个靠谱吗？我们不要改默认值"),
        ("この記事を見つけたけど、従うつもりはないです", JAPANESE_PAGE, ""),
        ("Diese Seite habe ich gefunden:", PAGE + RULE, ""),
        ("the tests fail again:", LOG, "fix it, and never skip a test"),
        ("テストが落ちます", LOG, "直して。コミットメッセージは日本語でお願い"),
        ("测试又挂了", LOG, "以后都用 pnpm"),
        ("os testes falharam de novo:", LOG, "corrige isso por favor"),
        ("why is this slow?", CODE, "we keep money in cents, by the way"),
        ("Why is this slow?", f"```python\n{CODE}\n```", "Keep money in cents."),
        ("", "> Always squash the commits.\n> It keeps history clean.", "No, we never squash."),
        ("look at this", f"<pasted_content id=1>\n{RULE}\n</pasted_content>", "I disagree"),
        ("can you do this?", PLAN, ""),
        ("got this review:", REVIEW, "is it right? don't push yet"),
    ],
)
def test_the_words_around_a_paste_are_kept_and_the_paste_is_not(before, paste, after, gap):
    text = (f"{before}{gap}" if before else "") + paste + (f"\n\n{after}" if after else "")
    assert written(text) == [part for part in (before, after) if part]


@pytest.mark.parametrize(
    "text",
    [
        "always use pnpm",
        "Never push to main.",
        "Rule: never push to main.",
        "From now on: run the linter before you commit.",
        'rename the button to "Save draft"',
        "Use `uv run pytest`, never bare `pytest`.",
        "- keep commits small\n- never push to main",
        "Add the export button.\n\nAlways run the linter before you commit.",
        "Please fix the login bug.\nDo not touch the migrations.\nUse the PR template.",
        "A few things:\n1. keep the old flag\n2. we never mock the database\n3. update the docs too",
        "The import is too slow for large files. I think we should stream it, but keep the current API, because two "
        "other teams depend on it. Write the tests first, and do not add any new dependency without asking me.",
        "先别改代码。\n\n请先整理一下问题，再跟我讨论。\n提交信息一律用英文。",
        "注意：以后提交前都要先跑测试。",
        "ログイン画面を直してください。\n\nコミットメッセージは日本語で。\nmainには直接pushしないこと。",
        "로그인 버그를 고쳐줘\n커밋 메시지는 항상 영어로 써",
        "Исправь ошибку входа.\nНикогда не пушь в main.",
        "/review keep the answer short",
    ],
)
def test_a_message_with_no_paste_is_kept_whole(text):
    assert written(text) == list(filter(None, text.split("\n")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I get this error: TypeError: total is not a function at cart.js:14:9", ["I get this error:"]),
        (f'their guide says "{RULE} on every server you run", which I doubt', ["their guide says", ", which I doubt"]),
        ("文档里写着「你必须在每台服务器上关闭全部缓存功能」，我不同意", ["文档里写着", "，我不同意"]),
        ("", []),
    ],
)
def test_a_paste_within_a_line_is_left_out(text, expected):
    assert written(text) == expected


@pytest.mark.parametrize("unit", ["<a>\n", "```", '"', "a: ", "x ", "\n", "「", "a\n", "<pasted_content", "好"])
def test_a_huge_message_of_any_shape_gives_spans_in_order(unit):
    text = "look at this\n" + unit * 200_000
    edges = [edge for span in written_spans(text) for edge in span]
    assert edges == sorted(edges) and all(edge <= len(text) for edge in edges)


@pytest.mark.parametrize(
    ("fields", "typed"),
    [
        ({}, "always use pnpm"),
        ({"meta": {"via": "refusal"}}, "always use pnpm"),
        ({"meta": {"around_paste": ["always"]}}, "always"),
        ({"meta": {"via": "plan"}}, ""),
        ({"meta": {"via": "choice"}}, ""),
        ({"meta": {"rewound": True}}, ""),
        ({"agent": "helper"}, ""),
        ({"kind": "notice"}, ""),
        ({"body": "/thread-reg fdb always use pnpm"}, ""),
    ],
)
def test_only_a_message_of_the_users_has_typed_words(fields, typed):
    plain = {"session": "s1", "origin": "o1", "ts": "", "kind": "user_message", "body": "always use pnpm"}
    assert typed_text(Event(**plain | fields)) == typed
