"""A hook that one harness runs from the settings of another. It gets no answer, and its history is imported."""

import os

from core.config import Home, load_settings
from core.harnesses.moment import TURN_END
from core.history.fields import Json, path_of
from core.history.survey import ask_for_more
from core.live import background
from core.memory.context import Context
from core.privacy.admission import keep_switched_off
from core.privacy.uninstalled import is_uninstalled
from core.project import find_project
from core.serve.host import is_switched_off


def note_session(home: Home, lender: str, payload: Json) -> None:
    if not os.path.isdir(home.data) or is_uninstalled(home, lender):
        return
    if is_switched_off():
        if isinstance(session := payload.get("conversation_id") or payload.get("session_id"), str):
            keep_switched_off(home, session)
    elif str(payload.get("hook_event_name")).lower() in ("stop", "sessionend"):
        folder = path_of(next(iter(payload.get("workspace_roots") or ()), None)) or os.getcwd()
        ask_for_more(home)
        background.start_if_due(Context(home, load_settings(home), find_project(home, folder), "terminal"), TURN_END)
