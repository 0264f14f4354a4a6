"""Expected failures. Each message names the cause and what to do next."""


class ThreadError(Exception):
    """The request was understood and refused."""

    exit_code = 1


class UsageError(ThreadError):
    """The request itself is malformed."""

    exit_code = 2


class NotFoundError(ThreadError):
    """Raised alike for a row that is missing and for one that the viewer may not see."""


class BusyError(ThreadError):
    """Another process held a lock for longer than we may wait."""


class StoreError(ThreadError):
    """A store is damaged, read-only or from a newer version."""


class LimitError(ThreadError):
    """Input is past a stated limit."""
