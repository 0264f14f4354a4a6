"""thread install and thread uninstall, which ask about each harness when none is named."""

from core.commands import install as command
from core.commands import model_consent
from core.terminal.call import Call
from core.terminal.output import agrees, is_interactive
from core.terminal.prompts import confirm_harnesses


def install(call: Call, names: list[str], *, dry_run: bool = False, yes: bool = False) -> None:
    _wire(call, names, installing=True, dry_run=dry_run, yes=yes)


def uninstall(call: Call, names: list[str], *, dry_run: bool = False, yes: bool = False) -> None:
    _wire(call, names, installing=False, dry_run=dry_run, yes=yes)


def _wire(call: Call, names: list[str], *, installing: bool, dry_run: bool, yes: bool) -> None:
    with call.acting() as ctx:
        names = names or confirm_harnesses(installing=installing, yes=yes or dry_run)
        reply = command.run(ctx, names, installing=installing, dry_run=dry_run)
        if installing and not dry_run:  # --yes agrees to the wiring, and not to spending
            asking = agrees if is_interactive() and not (yes or call.as_json) else None
            reply = reply._replace(
                notes=(*reply.notes, *model_consent.settle(ctx, list(map(command.harness_named, names)), asking))
            )
        call.finish(reply)
