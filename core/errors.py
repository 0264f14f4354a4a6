"""Expected failures. Each message names the cause and what to do next."""


class ThreadError(Exception):
    """The request was understood and refused."""

    exit_code = 1


class UsageError(ThreadError):
    """The request itself is malformed."""

    exit_code = 2


class ConsentError(ThreadError):
    """The command goes on only with --yes. At a terminal the question is asked instead."""

    def __init__(self, facts: str, question: str) -> None:
        super().__init__(f"{facts} Nothing was changed; to go on, add --yes.")
        self.question = f"{facts} {question}"


class NotFoundError(ThreadError):
    """Raised alike for a row that is missing and for one that the viewer may not see."""


class BusyError(ThreadError):
    """Another process held a lock for longer than we may wait."""


class StoreError(ThreadError):
    """A store is damaged, read-only or from a newer version."""


class LimitError(ThreadError):
    """Input is past a stated limit."""


class DamageError(StoreError):
    def __init__(self, path: str, finding: str) -> None:
        super().__init__(f"{path} is damaged ({finding}); run `thread doctor --repair`.")
        self.finding = finding
