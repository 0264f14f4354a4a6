"""The common words, in three grades. Each grade includes the one before it.

Counting finds a project's own common words, but only in a long history. These hold from the first session.
"""

# Words that only hold a sentence together. Even a search leaves them out.
_GRAMMAR = """
    a about after again all also am an and any are as at be because been before being both but by can could d did do
    does doing don each for from had has have having he her here hers him his how i if in into is it its just ll m
    me more most my no nor not now of on once only or other our ours please re s same she should so some such t than
    that the their theirs them then there these they this those to too us ve very was we were what when where which
    while who whom whose why will with would you your yours
    的 了 是 在 和 与 或 及 吗 呢 吧 啊 呀 我 你 他 她 它 我们 你们 他们 这 那 这个 那个 这些 那些
    有 被 把 对 为 于 从 都 也 就 还 又 而 之 其 个 些 过 着 会 要 请 一下 一个 一种
    什么 怎么 怎样 怎么样 如何 为什么 为何 哪 哪个 哪些 哪里 哪儿 哪一 哪种 哪位 哪年 哪一年 哪几
    谁 几 几个 多少 多久 何 何时 何处 啥 是否 时候 什么样
    嗎 這 請 我們 你們 他們 這個 那個 這些 一個 什麼 怎麼 為什麼 為何 哪個 哪裡 時候
"""
# Words that any message to an agent may hold. Two texts are not alike for sharing them.
_EVERYDAY = """
    able actually add ahead allow almost along already alright although always another anymore anything anyway apply
    approach aren around ask avoid away awesome back bad based basically become begin below best better between bit
    bring call came cannot care certain change check clearly code come command consider continue cool couldn couple
    course create current currently day didn different doesn done down due during easy edit either else end enough
    error especially even ever every everything exactly exit fact fail failure far feel few figure file find fine
    first fix follow get give go goes going gone good got great guess hadn happen hasn haven hello help hey hi hmm
    hope however idea instead isn keep kind know last later least leave left less let like line little look lot made
    make many may maybe mean might mind move much must need never new next nice nothing notice often oh ok okay one
    otherwise out over own part perhaps pls point possible pretty previous probably proceed project put quick
    quickly quite ran rather read ready really reason remember right run said saw say see seem seen set several
    shall shouldn show simply since somehow something somewhere soon sorry sound still stop stuff suggest suppose
    sure take talk tell thank thing think though thought through time today together told took tool tried try two
    under understand until up update upon use used using usually want wasn way well went weren whatever whether
    whole without won wonder work wouldn write wrong yeah yep yes yesterday yet
    cant didnt doesnt dont im isnt ive shouldnt thats wont
    一些 不是 不要 今天 但是 你好 使用 修复 修改 可以 可能 如果 实现 已经 帮我 应该 我想 所以 所有 改成
    是不是 有没有 没有 然后 现在 看看 继续 解决 谢谢 还是 还有 这样 这里 问题 需要 之前 上次 昨天
    代码 文件 检查 错误 失败 运行
    修復 實現 已經 幫我 應該 有沒有 沒有 然後 現在 繼續 解決 謝謝 還是 還有 這樣 這裡 問題
    代碼 程式碼 檔案 檢查 錯誤 失敗 執行
    今日 昨日 前回 今回 場合 必要 確認 修正 変更 追加 作成 実行 対応 ファイル コード エラー
"""
# The steps of any piece of work. They can say when a lesson applies, but not which work a session did.
_ROUTINE = """
    address answer big branch break case cause clear close comment commit complete correct draft example exist
    existing explain feedback found implement implementation include issue latest local long main old open overview
    plan pr problem pull push question real remove request result review send simple small start step summary test
    実装 テスト コミット ブランチ レビュー
"""

GRAMMAR = frozenset(_GRAMMAR.split())
EVERYDAY = GRAMMAR.union(_EVERYDAY.split())
ROUTINE = EVERYDAY.union(_ROUTINE.split())

# Chinese characters that are seldom part of a longer word, so that a word ends at one.
PARTICLES = "的了是吗嗎呢吧啊呀我你他她它这這那请請把"


def is_common(word: str, grade: frozenset[str]) -> bool:
    """Whether a word in lower case is of that grade, perhaps with an English ending: fixes, making, committed."""
    if word in grade:
        return True
    for ending in ("ing", "ed", "es", "s"):
        if word.endswith(ending) and len(root := word[: -len(ending)]) > 2:
            undoubled = root[:-1] if root[-1] == root[-2] else root
            forms = (root,) if ending == "s" else (root, root + "e", undoubled)
            if any(form in grade and form not in GRAMMAR for form in forms):
                return True
    return False
