"""Reading stored sessions for what they can teach. Subagents and isolated events are never read."""

from core.store.events import Event

_KEPT_CHARS = 6000


def lightened(event: Event) -> Event:
    """The same event, with the middle of a long body cut out."""
    if len(event.body) > 2 * _KEPT_CHARS:
        event.body = f"{event.body[:_KEPT_CHARS]}\n{event.body[-_KEPT_CHARS:]}"
    return event
