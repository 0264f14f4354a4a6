"""What a hook or the bridge lends to the live pipeline. Each loads its machinery on first use."""

import os
import sys

from core.memory.context import Context


def run_command(ctx: Context, line: str) -> str:
    from core.commands.slash import answer_text

    return answer_text(ctx, line)


def distil_in_another_process(ctx: Context, harness: str) -> None:
    if ctx.settings.capture_base_url and ctx.settings.capture_model:
        import subprocess

        subprocess.Popen(
            [sys.executable, "-I", "-m", "core.serve.distiller", harness, *ctx.home, ctx.project.worktree],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=os.path.dirname(ctx.project.folder),
            start_new_session=True,
        )
