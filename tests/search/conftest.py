import json

import pytest

from core.commands import query_tool, search


class Finder:
    """Searches in this process, as any session."""

    def __init__(self, world):
        self.world = world

    def hits(self, query, session="terminal", **options):
        return search.run(self.world.ctx(session), query, **options).data["results"]

    def bodies(self, query, session="terminal", **options):
        return [hit["body"] for hit in self.hits(query, session, **options)]

    def ids(self, query, session="terminal", **options):
        return [hit["id"] for hit in self.hits(query, session, **options)]

    def tool(self, session="terminal", /, **arguments):
        return json.loads(query_tool.run(self.world.ctx(session), arguments).text)

    def say(self, *bodies, **fields):
        """Each in a session of its own, so that none is another's neighbour."""
        return [self.world.append(f"s{number}", body, **fields) for number, body in enumerate(bodies)]


@pytest.fixture
def finder(world):
    return Finder(world)
