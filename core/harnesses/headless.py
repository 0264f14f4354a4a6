"""Running a harness as a plain model: it answers stdin on stdout, with no tools or hooks, and leaves no session."""


class Headless:
    """A harness's subclass sends only what it is given, and is paid for as the user's own sessions are."""

    def arguments(self, program: str, instructions_file: str) -> list[str]:
        """The file lies in an empty folder of the call's own, where more may be written."""
        raise NotImplementedError

    def variables(self, call_folder: str) -> dict[str, str | None]:
        """Changes to the environment. None takes a variable out."""
        return {}

    def terms(self) -> str:
        """What the user is told before the first call, after the model's name: above all, what pays for it."""
        return "with the key that your sessions use"
