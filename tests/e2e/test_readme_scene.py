"""The scene on the README's first screen, played in the real harnesses."""

import re
from pathlib import Path

from tests.e2e.mock_model import Say
from tests.e2e.test_memory import wire
from tests.recall.conftest import recalled

README = Path(__file__).parents[2] / "README.md"
MANAGE = 'if [ "$2" = --all ]; then echo "error: unknown option --all" >&2; exit 2; fi\necho "3 migrations applied"\n'


def without_ids_and_days(text):
    return re.sub(r"[\d-]+, event-\d+", "", text)


def test_codex_is_told_the_correction_and_the_trap_that_claude_code_met(claude_code, codex, machine):
    (machine.project / "manage.sh").write_text(MANAGE)
    wire(claude_code, codex)
    session = claude_code.start(
        "Add a date picker to the booking form",
        claude_code.shell("sh manage.sh migrate --all"),
        claude_code.shell("sh manage.sh migrate --pending"),
        Say("Migrated, and added the picker with npm install."),
    )
    claude_code.resume(session, "No, always use pnpm here, never npm", Say("Switched to pnpm."))
    claude_code.stop()
    sent = recalled(codex.start("Upgrade the router").last.requests[0].text)
    assert "pnpm" in sent and "--pending" in sent
    assert without_ids_and_days(sent) in without_ids_and_days(README.read_text(encoding="utf-8")), sent
