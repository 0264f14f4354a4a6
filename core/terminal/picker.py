"""Picking a session from a list that narrows as the user types."""

import shutil
import sys

from prompt_toolkit import Application
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import BufferControl, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.processors import BeforeInput
from prompt_toolkit.output import create_output

from core import clock
from core.memory.digest import Digest
from core.text.escaping import one_line

_ROWS, _OTHER_LINES = 12, 5
_MOVES = {"up": -1, "c-p": -1, "down": 1, "c-n": 1, "pageup": -_ROWS, "pagedown": _ROWS}


class _Choices:
    def __init__(self, sessions: list[Digest]) -> None:
        self._all = [(digest, _headline(digest), _details(digest)) for digest in sessions]
        self.matching = sessions
        self.place = 0

    @property
    def current(self) -> Digest | None:
        return self.matching[self.place] if self.matching else None

    def narrow(self, typed: Buffer) -> None:
        """Every word must be there. Sessions whose title or branch has them all come first."""
        words = typed.text.casefold().split()
        found = [row for row in self._all if all(word in row[1] or word in row[2] for word in words)]
        found.sort(key=lambda row: not all(word in row[1] for word in words))
        self.matching, self.place = [digest for digest, _, _ in found], 0

    def move(self, rows: int) -> None:
        self.place = max(0, min(len(self.matching) - 1, self.place + rows))

    def lines(self) -> StyleAndTextTuples:
        height = max(1, min(_ROWS, shutil.get_terminal_size().lines - _OTHER_LINES))
        start = self.place - self.place % height
        lines: StyleAndTextTuples = []
        for digest in self.matching[start : start + height]:
            mark, style = (">", "reverse") if digest is self.current else (" ", "")
            lines += [("ansicyan", f"{mark} {clock.local(digest.last)[:10]}  "), (style, f"{digest.title.text}\n")]
        if digest_now := self.current:
            about = filter(None, (digest_now.name, digest_now.harness, digest_now.branch))
            lines.append(("ansicyan", f"\n  {one_line(' · '.join(about))}\n"))
        keys = "type to filter, ↑↓ to move, Enter to resume, Esc to leave"
        return [*lines, ("italic", f"  {len(self.matching)} of {len(self._all)}; {keys}")]


def _headline(digest: Digest) -> str:
    return " ".join([digest.title.text, *digest.branches, digest.name, digest.harness or ""]).casefold()


def _details(digest: Digest) -> str:
    prompts = [quote.text for quote in (digest.request, *digest.follow_ups) if quote]
    return " ".join([clock.local(digest.last), *prompts, *(file.path for file in digest.files)]).casefold()


def pick_session(sessions: list[Digest]) -> Digest | None:
    choices, keys = _Choices(sessions), KeyBindings()
    typed = Buffer(multiline=False, on_text_changed=choices.narrow)

    def move(event: KeyPressEvent) -> None:
        key = event.key_sequence[0].key
        choices.move(_MOVES[getattr(key, "value", key)])

    def choose(event: KeyPressEvent) -> None:
        if choices.current:
            event.app.exit(result=choices.current)

    for key in _MOVES:
        keys.add(key)(move)
    keys.add("enter")(choose)
    for key in ("escape", "c-c", "c-d"):
        keys.add(key, eager=True)(lambda event: event.app.exit(result=None))
    prompt = Window(BufferControl(typed, [BeforeInput("Resume: ", "bold")]), height=1)
    layout = Layout(HSplit([prompt, Window(FormattedTextControl(choices.lines), dont_extend_height=True)]))
    # On stderr, so that `$(thread resume --print)` can ask too.
    app: Application[Digest | None] = Application(
        layout, key_bindings=keys, erase_when_done=True, output=create_output(sys.stderr)
    )
    return app.run()
