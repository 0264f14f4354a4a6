"""Mending what format 1 did on forgetting, as a transcript is read again beside the rows that were made from it.

It blanked the whole output of any call that ran one of our commands. And it kept no trace of a forgotten text but the
gaps in the rows that held it, so a message that it had dropped would bring that text back.
"""

from core.shell.lines import simple_commands
from core.shell.own_calls import may_ask_us
from core.store import tombstones
from core.store.database import Store
from core.store.erasure import erase_text
from core.store.events import Event
from core.text.masking import mask
from core.text.own_output import own_spans
from core.text.redaction import FORGOTTEN, forms_of, redactor, replace_spans
from core.text.toolcalls import OWN_PROGRAMS, shell_command

_CONTEXT_CHARS = 24
_SHORTEST_TEXT, _LONGEST_TEXT = 3, 20_000
_RECOGNISABLE = ("search", "grep", "ls", "reg", "rev", "cfm", "pub", "iso", "uniso", "card", "delta", "doctor")


def foreign_part(output: str, call: Event) -> str | None:
    """A call's output without ours, which may quote anything. None if ours cannot be told from the rest."""
    tool, command = call.tool or "", shell_command(call.tool or "", call.input)
    if not may_ask_us(tool, call.input):
        return output
    ours = [words for words in simple_commands(command or "") if words[0].rpartition("/")[2] in OWN_PROGRAMS]
    if not all("thread-" in words[0] or set(words[1:2]) & set(_RECOGNISABLE) for words in ours):
        return None
    return replace_spans(output, own_spans(output))


def _text_in_gap(stored: str, original: str) -> str | None:
    """The text whose forgetting turned the original into the stored one, if that can be shown."""
    before, _, after = stored.partition(FORGOTTEN)
    before, after = before[-_CONTEXT_CHARS:], after.partition(FORGOTTEN)[0][:_CONTEXT_CHARS]
    if (start := original.find(before)) < 0:
        return None
    start += len(before)
    text = original[start : original.find(after, start + 1) if after else len(original)]
    if not _SHORTEST_TEXT <= len(text) <= _LONGEST_TEXT or FORGOTTEN in text:
        return None
    redacted = redactor([text])(original)
    # The stored text may still have its envelope, which a lone gap would always fit.
    fits = redacted == stored if redacted == FORGOTTEN else redacted in stored or mask(redacted) in stored
    return text if fits else None


def forget_again(store: Store, redacted: list[tuple[str, str]]) -> bool:
    """Keep out what these rows lack of their originals, and erase it where it came back. False if it is out already."""
    texts = {text for stored, original in redacted if (text := _text_in_gap(stored, original))}
    known = tombstones.text_redactor(store)
    if new := [text for text in texts if not known or known(text) != FORGOTTEN]:
        for form in {form for text in new for form in forms_of(text)}:
            tombstones.keep_out_text(store, form)
        erase_text(store, redactor(new))
    return bool(new)
