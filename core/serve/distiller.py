"""Distillation by the configured route, in a process that a hook starts and does not wait for."""

import os
import sys
from contextlib import suppress

from core.config import Home, load_settings
from core.files import needed_to_make_folders
from core.live.lessons import distil_in_background, failing_apart
from core.memory.context import Context
from core.privacy.admission import CalledOffError
from core.privacy.uninstalled import is_uninstalled
from core.project import find_project


def main(harness: str, data: str, config_file: str, folder: str, session: str, moment: str) -> None:
    home = Home(data, config_file)
    ctx = Context(home, load_settings(home), find_project(home, folder), session)
    needed_to_make_folders.append(home.data)
    ctx.is_wanted = lambda _: os.path.isdir(home.data) and not is_uninstalled(home, harness)
    with failing_apart(ctx, harness), suppress(CalledOffError):
        distil_in_background(ctx, None, moment)
    ctx.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
