"""Wiring for a harness that loads JavaScript files from a folder: one small file there loads our plugin."""

import json
import re
from abc import abstractmethod
from pathlib import Path

from core.config import Home
from core.errors import ThreadError
from core.files import read_text
from core.harnesses import wiring


class PluginWiring(wiring.Wiring):
    plugin: str  # the module whose `plugin(command)` gives what the harness expects as a default export

    @abstractmethod
    def loader_file(self) -> str: ...

    def other_loader_files(self) -> list[str]:
        """Those from which the harness would go on loading the plugin, once ours is removed."""
        return []

    def planned_command(self, home: Home) -> list[str]:
        return [*wiring.python_command(wiring.BRIDGE_MODULE, home), self.harness.name]

    def plan(self, home: Home, *, installing: bool) -> list[wiring.Edit]:
        text = (
            f"// {wiring.OUR_FILE}\n"
            f"import {{ plugin }} from {json.dumps(Path(self.plugin).as_uri())}\n"
            f"export default plugin({json.dumps(self.planned_command(home))})\n"
        )
        paths = dict.fromkeys([self.loader_file(), *([] if installing else self.other_loader_files())])
        return [wiring.own_file(path, text if installing else None, "plugin `thread-memory`") for path in paths]

    def wired_command(self) -> list[str] | None:
        if not (found := re.search(r"(?m)^export default plugin\((\[.*\])\)", read_text(self.loader_file()) or "")):
            return None
        try:
            return [str(word) for word in json.loads(found[1])]
        except ValueError:
            raise ThreadError(f"{self.loader_file()} was changed, and names no command.") from None
