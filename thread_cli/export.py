"""thread export, which streams to stdout."""

from core.commands import export
from core.errors import UsageError
from core.terminal.call import Call
from core.terminal.output import print_json


def run(call: Call, *, events: bool = False, markdown: bool = False, all_projects: bool = False) -> None:
    if events + markdown + all_projects > 1:
        raise UsageError("Choose one of --events, --markdown and --all.")
    with call.acting() as ctx:
        if markdown and call.as_json:
            print_json({"text": export.markdown(ctx)})
        elif markdown:
            print(export.markdown(ctx))
        else:
            for item in export.event_lines(ctx) if events else export.everything(ctx, all_projects=all_projects):
                print_json(item)
