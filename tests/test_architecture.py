import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    "terminal",
    "serve",
    "commands",
    "privacy.erasure",
    "live",
    "originals",
    "harnesses",
    "history",
    "learning",
    "recall",
    "work",
    "search",
    "memory",
    "privacy",
    "memory.context",
    "store",
    "shell",
    "text",
]
# What the harnesses declare is data, which any layer may read.
DECLARATIONS = ("core.harnesses.registry", "core.harnesses.harness.")


def rank(module):
    package, _, rest = module.partition(".")
    if package != "core":
        return -1
    within = [layer for layer in LAYERS if f"{rest}.".startswith(f"{layer}.")]
    return LAYERS.index(max(within, key=len)) if within else len(LAYERS)


def at_run_time(node):
    if not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        yield node
        for child in ast.iter_child_nodes(node):
            yield from at_run_time(child)


def imports(walk=ast.walk):
    for package in ("core", "thread_cli", "improve_cli"):
        for path in (ROOT / package).rglob("*.py"):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            for node in walk(ast.parse(path.read_text(encoding="utf-8"))):
                if isinstance(node, ast.ImportFrom):
                    yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)
                elif isinstance(node, ast.Import):
                    yield from ((module, alias.name) for alias in node.names)


def test_imports_point_only_down_and_neither_app_imports_the_other():
    ours = [
        (module, target) for module, target in imports() if target.startswith(("core.", "thread_cli", "improve_cli"))
    ]
    assert len(ours) > 100
    upward = [(module, target) for module, target in ours if rank(target) < rank(module)]
    assert [(module, target) for module, target in upward if not target.startswith(DECLARATIONS)] == []
    assert [(module, target) for module, target in ours if rank(target) == -1 and target[:6] != module[:6]] == []


def test_no_modules_import_each_other_even_inside_functions():
    pairs = list(imports(at_run_time))
    modules, graph = {module for module, _ in pairs}, TopologicalSorter()
    for module, target in pairs:
        graph.add(module, target if target in modules else target.rpartition(".")[0])
    assert len(list(graph.static_order())) > 100  # a cycle raises an error that names it


def test_every_statement_on_the_store_is_in_its_package():
    """Other modules have databases of their own, but none reaches a Store's connection or hands it SQL."""
    reaching = []
    for path in (ROOT / "core").rglob("*.py"), ROOT.glob("*_cli/**/*.py"):
        for file in (file for file in path if (ROOT / "core" / "store") not in file.parents):
            for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
                owner = ast.unparse(node.value) if isinstance(node, ast.Attribute) else ""
                if (owner.endswith("store") and node.attr in ("db", "value")) or (
                    "events" in owner and node.attr in ("rows", "conditions")
                ):
                    reaching.append(f"{file.name}:{node.lineno}")
    assert reaching == []
    inside_only = ("core.store.conditions", "core.store.visibility.visible", "core.store.events.COLUMNS")
    assert [
        pair for pair in imports() if pair[1].startswith(inside_only) and not pair[0].startswith("core.store")
    ] == []


def files_with(is_wanted):
    """Outside core/privacy."""
    files = [*(ROOT / "core").rglob("*.py"), *ROOT.glob("*_cli/**/*.py")]
    return {
        file.relative_to(ROOT).as_posix()
        for file in files
        if (ROOT / "core" / "privacy") not in file.parents
        and any(map(is_wanted, ast.walk(ast.parse(file.read_text(encoding="utf-8")))))
    }


def test_only_the_privacy_package_interprets_the_exclusions():
    def reads_them(node):
        if isinstance(node, ast.ImportFrom):
            return any(f"{node.module}.{alias.name}".startswith("core.privacy.exclusion") for alias in node.names)
        return isinstance(node, ast.Attribute) and node.attr in ("exclude", "exclusion_problem")

    assert files_with(reads_them) == {"core/config.py", "core/commands/config.py"}  # they load and edit the setting


def test_what_a_harness_reports_reaches_the_log_only_through_the_intake():
    def makes_an_appender(node):
        return isinstance(node, ast.Call) and ast.unparse(node.func).endswith("Appender")

    assert files_with(makes_an_appender) <= {
        "core/memory/changes.py",  # the event that goes with a record
        "core/terminal/conversation.py",  # a line that the user types to us
        "core/recall/sent.py",  # what we told a session
        "core/store/restoring.py",  # an export or a link, whose caller asks the gate
        "core/live/replay.py",  # a scratch store
    }


def test_only_the_privacy_package_erases_or_hides_rows():
    def erases(node):
        name = node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
        return name in ("erase_rows", "erase_text", "erase_old_secrets", "hide_only")

    assert {file for file in files_with(erases) if not file.startswith("core/store/")} == set()


def test_the_page_on_architecture_lists_these_layers_and_names_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
    listed = re.findall(r"(?m)^  ([a-z/]+)(?:/|\.py)(?: |$)", page.split("```")[1])
    assert [name.replace("/", ".") for name in listed] == LAYERS
    paths = re.findall(r"`([\w./-]+(?:\.py|/))`", page)
    assert len(paths) > 30
    assert [path for path in paths if not any((base / path).exists() for base in (ROOT, ROOT / "core"))] == []
