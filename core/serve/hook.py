"""The command that a harness runs at every hook: `python -I -m core.serve.hook HARNESS [DATA CONFIG]`.

It always exits 0, and imports as little as it can. `thread install` puts `hook_entry.py` in front of it.
"""

import gc
import os
import sys

from core.serve.code_cache import CodeCache

TYPE_CHECKING = False  # `typing` and all the rest are imported once the cache of code is open
if TYPE_CHECKING:
    from collections.abc import Callable

    from core.harnesses.harness import Live
    from core.harnesses.moment import Moment

_MAX_INPUT_BYTES = 64 * 1024 * 1024


def answer_hook(
    harness: str,
    folders: list[str],
    data: bytes,
    *,
    keeps_cues: bool = False,
    left: "list[Callable[[], None]] | None" = None,
) -> dict[str, object]:
    """Work that the answer does not depend on is added to `left`, if the settings allow background work."""
    import json

    from core import clock
    from core.config import Home, load_settings
    from core.errors import UsageError
    from core.harnesses import registry
    from core.harnesses.hooks import CHECK_EVENT
    from core.live.situation import at_once
    from core.memory.context import Context
    from core.project import find_project
    from core.serve.host import answer_moment, is_switched_off, leave_out
    from core.store import health
    from core.store.database import IN_A_HOOK
    from core.text.phrases import command_line

    live = registry.live_harness(harness)
    hooks = registry.harness(harness).hooks()
    home, event = Home.find(Home(*folders) if folders else None), ""
    try:
        if len(data) > 1_000_000:
            from core.history.lines import check_values

            check_values(data)
        try:
            payload = hooks.in_common_terms(as_sent := json.loads(data))
            event = str(payload.get("hook_event_name"))
        except (ValueError, AttributeError, RecursionError):
            raise UsageError(f"A hook's input was not a JSON object of up to {_MAX_INPUT_BYTES >> 20} MB.") from None
        if event == CHECK_EVENT:
            return {"ok": True}
        if hooks.is_borrowed(payload):
            from core.serve.borrowed_hooks import note_session

            note_session(home, harness, payload)
            return {}
        moment = hooks.moment_of(payload, clock.now())
        if is_switched_off():
            if moment.transcripts or os.path.isdir(home.data):
                leave_out(home, moment)
            return {}
        folder = starting_folder(live, moment)
        ctx = Context(home, load_settings(home), find_project(home, folder), moment.session, patience=IN_A_HOOK)
        ctx.cwd = folder
        later = left.append if left is not None and ctx.settings.auto_import else at_once
        try:
            if keeps_cues:
                from core.serve.cued import answer_and_keep_cues

                return hooks.output(event, answer_and_keep_cues(ctx, moment, hooks, as_sent, later))
            return hooks.output(event, answer_moment(ctx, moment, later=later))
        finally:
            ctx.close()
            if left:
                left.append(ctx.close)
    except Exception as error:
        cause = str(health.as_thread_error(home, error))
        health.note_failure(home, harness, health.SETUP, cause)
        if event == "UserPromptSubmit" and command_line(hooks.typed_prompt(payload) or ""):
            return {"decision": "block", "reason": f"Error: {cause} This line was not applied."}
        warning = health.take_warning(home, harness, health.SETUP, cause) if event == "SessionStart" else ""
        return {"systemMessage": warning} if warning else {}


def starting_folder(live: "Live", moment: "Moment") -> str:
    """The payload's `cwd` follows the agent's `cd`; a session belongs where it started."""
    from core.history.fields import path_of

    started_in = os.environ.get(live.folder_variable or "") or moment.cwd
    return os.environ.get("THREAD_CWD") or path_of(started_in) or os.getcwd()


def _finish_unawaited(left: "list[Callable[[], None]]") -> None:
    """In a copy of this process that shares no pipe with the harness. No SQLite connection may be open."""
    if os.fork():
        os._exit(0)
    os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    for work in left:
        work()


def main(read_so_far: bytes = b"", *, keeps_cues: bool = False) -> None:
    gc.disable()  # the process lives for milliseconds
    try:
        cache = CodeCache()
        import json

        data = read_so_far + sys.stdin.buffer.read(_MAX_INPUT_BYTES - len(read_so_far))
        left: list[Callable[[], None]] | None = None if sys.platform == "win32" else []
        if output := answer_hook(sys.argv[1], sys.argv[2:4], data, keeps_cues=keeps_cues, left=left):
            sys.stdout.buffer.write(json.dumps(output, ensure_ascii=False).encode("utf-8", "replace") + b"\n")
            sys.stdout.flush()
        if left:
            _finish_unawaited(left)
        cache.close()
    except BaseException as error:  # even a broken installation must not stop the agent
        print(
            f"thread-memory: the hook failed ({type(error).__name__}); run `thread doctor`.",
            file=sys.stderr,
            flush=True,
        )
    os._exit(0)  # everything is closed, and tearing the interpreter down would cost a tenth of the hook's time


if __name__ == "__main__":
    main()
