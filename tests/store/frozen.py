"""The stores that released versions made. Their project is a POSIX path, which Windows spells otherwise."""

import json
import os
import shutil
from pathlib import Path

from core.config import Home
from core.project import project_at


def thaw(frozen: Path, data: str | Path) -> None:
    """Copies a frozen folder's store to `data`, filed as this system would have filed it."""
    shutil.copytree(frozen / "home", data)
    if os.name == "nt":
        [folder] = Path(data).glob("projects/*")
        facts = json.loads((folder / "project.json").read_text())
        facts["root"] = os.path.realpath(facts["root"])
        (folder / "project.json").write_text(json.dumps(facts))
        folder.rename(project_at(Home.at(str(data)), facts["root"]).folder)
