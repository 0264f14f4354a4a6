"""Distillation through the configured endpoint, in a process that a hook starts and does not wait for."""

import sys

from core.commands.capture import improving
from core.commands.improve.live import distil_in_background
from core.config import Home, load_settings
from core.memory.context import Context
from core.project import find_project


def main(harness: str, data: str, config_file: str, folder: str) -> None:
    home = Home(data, config_file)
    ctx = Context(home, load_settings(home), find_project(home, folder), None)
    with improving(ctx, harness):
        distil_in_background(ctx, None)
    ctx.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
