"""Placeholder replaced by live capture."""

from core.memory.context import Context


def catch_up(ctx: Context) -> None:
    return
