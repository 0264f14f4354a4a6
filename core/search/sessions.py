"""Searching the sessions' digests. They are few and short, so they are read as they are, without an index."""

from collections.abc import Mapping
from typing import NamedTuple

from core.memory import digests
from core.memory.context import Context
from core.memory.digest import Digest
from core.memory.digesting.wording import flattened
from core.search.bm25 import rarity
from core.search.filters import SESSION, Filters
from core.search.items import Item
from core.search.passages import lowered, spellings_of, stands_in
from core.search.query import Query
from core.search.terms import Term
from core.store import digests as stored

_NAMES_A_SESSION = 0.85  # the share of a query that a headline must hold for its session to be a hit unasked
_NAMED = 2


class SessionMatch(NamedTuple):
    digest: Digest
    share: float  # of the query's weight


class _Texts:
    """A text for each session."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = [(session, text, lowered(text)) for session, text in texts.items()]

    def _holding(self, term: Term) -> set[str]:
        return {
            session
            for spelling in spellings_of(term)
            for session, text, lower in self._texts
            if spelling.text in lower and stands_in(text, lower, spelling)
        }

    def shares(self, query: Query) -> dict[str, float]:
        """How much of the query each holds, the most first. A word that many of them hold says less."""
        shares: dict[str, float] = {}
        whole = 0.0
        for term in (term for term in query.terms if term.suffices):
            holders = self._holding(term)
            weight = term.weight * rarity(max(1, len(holders)), len(self._texts))
            whole += weight
            for session in holders:
                shares[session] = shares.get(session, 0) + weight
        allowed = set(shares).intersection(*map(self._holding, query.required))
        allowed = allowed.difference(*map(self._holding, query.excluded))
        held = [(session, shares[session] / whole) for session, _, _ in self._texts if session in allowed]
        return dict(sorted(held, key=lambda pair: pair[1], reverse=True))


def headline_shares(ctx: Context, query: Query) -> dict[str, float]:
    """How much of the query each session's title, branches, commits and pull requests hold, the most first."""
    return _Texts(stored.headlines(ctx.store)).shares(query)


def named_by(ctx: Context, query: Query, shares: dict[str, float], filters: Filters) -> list[SessionMatch]:
    """The sessions that a query names by something that no message need hold, such as a title or a branch."""
    named = []
    for session in [session for session, share in shares.items() if share >= _NAMES_A_SESSION][: _NAMED * 4]:
        digest = digests.get(ctx, session)
        if digest and session != ctx.viewer and session_item(digest).passes(filters):
            labels = _Texts({session: _labels(ctx, digest)})
            if labels.shares(query).get(session, 0) >= _NAMES_A_SESSION:
                named.append(SessionMatch(digest, shares[session]))
    return named[:_NAMED]


def _labels(ctx: Context, digest: Digest) -> str:
    """The session's title, id, branches and pull requests. A title taken from a message is found as that message."""
    is_quoted = ctx.events.where(ids=[digest.title.event], searchable=True).count()
    addresses = [address.text for address in digest.pull_requests]
    return " ".join(["" if is_quoted else digest.title.text, digest.name, *digest.branches, *addresses])


def search_digests(ctx: Context, query: Query, filters: Filters) -> list[SessionMatch]:
    """Every session whose digest holds a word of the query. What its headline holds counts twice."""
    listed = {digest.session: digest for digest in passing_digests(ctx, filters)}
    in_headline = _Texts({session: digest.headline for session, digest in listed.items()}).shares(query)
    in_whole = _Texts({session: _whole(digest) for session, digest in listed.items()}).shares(query)
    return [
        SessionMatch(listed[session], (share + in_headline.get(session, 0)) / 2) for session, share in in_whole.items()
    ]


def passing_digests(ctx: Context, filters: Filters) -> list[Digest]:
    """The latest first."""
    digests.refresh(ctx)
    return [digest for digest in digests.latest(ctx) if session_item(digest).passes(filters)]


def session_item(digest: Digest) -> Item:
    return Item(digest.session, SESSION, "", _whole(digest), digest.last)


def _whole(digest: Digest) -> str:
    quotes = (digest.request, digest.outcome, *digest.follow_ups, *digest.open_tasks)
    said = [flattened(quote.text, digest.title.text) for quote in quotes if quote]
    return " · ".join([*said[:2], digest.headline, *said[2:], *(file.path for file in digest.files)])
