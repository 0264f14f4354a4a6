"""The background process's work, done in the test's own process."""

import pytest

from core.files import touch_private
from core.live.background import started_file
from core.serve import background


def work(home, folder):
    touch_private(started_file(home))  # as whoever starts the process does
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("THREAD_AUTO_IMPORT", raising=False)  # every test begins with it switched off
        background.work(home, folder)
