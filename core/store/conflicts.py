"""Decisions that two machines made in place of one and the same, each without knowing of the other."""

from collections import defaultdict

from core.store.database import Store
from core.store.records import DECISION, Record, every_record


def rival_decisions(records: list[Record]) -> list[list[Record]]:
    """Each group of shared decisions in force that stem from one decision or candidate, the newest first."""
    parent: dict[str, str] = {}

    def root(name: str) -> str:
        while name in parent:
            name = parent[name]
        return name

    decisions = [record for record in records if record.kind == DECISION]
    for record in decisions:
        links = [f"dec-{number}" for number in (record.replaces, record.replaced_by) if number]
        for link in filter(None, (*links, record.basis)):
            if (own := root(record.typed_id)) != (other := root(link)):
                parent[own] = other
    families = defaultdict(list)
    for record in reversed(decisions):
        if record.is_open and not record.private:
            families[root(record.typed_id)].append(record)
    return [family for family in families.values() if len(family) > 1]


def conflicts(store: Store) -> list[list[Record]]:
    """All of them are shared, so any viewer may see them."""
    sql = """SELECT count(*) FROM records
             WHERE kind = 'decision' AND status = 'active' AND coalesce(replaces, basis) NOT NULL"""
    return rival_decisions(every_record(store)) if store.value(sql) > 1 else []
