"""Words that turn up in talk about any work. A short history cannot tell that they say nothing of a subject."""

COMMONPLACE = frozenset(
    """able actually add address ahead allow almost along already alright although always another answer anymore
    anything anyway apply approach aren around ask away awesome back bad based basically become before begin below
    best better between big bit break bring call came cannot care case cause certain change check clear clearly close
    code come comment commit complete consider continue cool correct couldn couple course create current currently
    day didn different doesn done down due during easy either else end enough even ever every everything exactly
    example exist existing explain fact fail far feedback feel few figure file find fine first fix follow following
    found get getting give go goes going gone good got great guess hadn happen hasn haven hello help hey hi hmm hope
    however idea implement implementation include instead isn issue keep kind know last later latest least leave left
    less let like little long look lot made main make making many may maybe mean might mind move much must need never
    new next nice nothing notice often oh ok okay old one open otherwise out over own part perhaps plan pls point
    possible pr pretty previous probably problem proceed put question quick quickly quite ran rather read ready real
    really reason remember remove result review right run running said saw say see seem seen send set several shall
    shouldn show simple simply since small somehow something somewhere soon sorry sound start step still stuff suggest
    summary suppose sure take talk tell test thank thanks thing think though thought through time today together told
    took tried try two under understand until up update upon use used using usually want wasn way well went weren
    whatever whether whole without won wonder work working wouldn write wrong yeah yep yes yesterday yet
    一下 一个 一些 不是 不要 为什 什么 今天 他们 但是 你好 你的 使用 修复 修改 可以 可能 如何 如果 实现
    已经 帮我 应该 怎么 我们 我想 我的 所以 所有 改成 是不 是否 时候 有没 没有 然后 现在 看一 看看 继续
    解决 请你 谢谢 还是 还有 这个 这些 这样 这里 那个 问题 需要 之前 上次 昨天 代码 文件 检查""".split()  # noqa: SIM905
)


def is_commonplace(word: str) -> bool:
    forms = (word, word.removesuffix("s"), word.removesuffix("d"), word.removesuffix("ed"), word.removesuffix("ing"))
    return not COMMONPLACE.isdisjoint(forms)
