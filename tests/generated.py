"""Shell completions, made from the apps. `python -m tests.generated` writes them."""

import os
import subprocess
import sys
from pathlib import Path

from typer.main import get_command

from improve_cli.main import build_app as build_improve
from thread_cli.main import SHORT_COMMANDS, build_app, build_short_app

ROOT = Path(__file__).parents[1]
_FILE_NAMES = {"bash": "{}", "zsh": "_{}", "fish": "{}.fish", "powershell": "{}.ps1"}


def programs():
    short = {f"thread-{name}": build_short_app(name) for name in SHORT_COMMANDS}
    return {
        name: get_command(app) for name, app in {"thread": build_app(), "improve": build_improve(), **short}.items()
    }


def help_pages(command, name, parent=None):
    context = command.context_class(command, info_name=name, parent=parent, terminal_width=100)
    yield context.command_path, command.get_help(context)
    for child_name, child in getattr(command, "commands", {}).items():
        if not child.hidden:
            yield from help_pages(child, child_name, context)


def generated_files():
    files, apps = {}, programs()
    for shell, pattern in _FILE_NAMES.items():
        for name in apps:
            variable = f"_{name.replace('-', '_').upper()}_COMPLETE"
            asking = {"PATH": os.path.dirname(sys.executable), variable: f"source_{shell}"}
            script = subprocess.run([name], env=asking, capture_output=True, text=True, check=True).stdout.strip()
            if shell == "zsh":  # on fpath the file is the completion function's body, so the first Tab has to run it
                script += f'\n[[ $funcstack[1] != _{name} ]] || _{name.replace("-", "_")}_completion "$@"'
            if shell == "powershell":  # Typer's script opens by giving Tab another meaning
                script = script[script.index("$scriptblock") :]
            files[f"completions/{shell}/{pattern.format(name)}"] = script + "\n"
    return files


if __name__ == "__main__":
    for name, text in generated_files().items():
        (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
        (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
