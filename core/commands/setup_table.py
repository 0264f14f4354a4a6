"""The commands that set memory up, move it or erase it. table.py lists them with the rest."""

from core.commands.declaration import JSON, PROJECT, SESSION, YES, Argument, Command, Option

MOVING = (
    Command(
        "export",
        "Print a project's memory as one stream that import restores.",
        ("thread export --all | ssh laptop thread import -", "thread export --markdown > DECISIONS.md"),
        options=(
            Option("--events", "Only the log that this session can see, as event lines."),
            Option("--markdown", "A readable decision log."),
            Option("--all", "Every project, global feedback and the improve files.", passed_as="all_projects"),
            Option("--inventory", "Only a short list of what is here, for another machine's --except."),
            Option("--except", "Leave out what this inventory holds; - for stdin.", "FILE", passed_as="theirs"),
        ),
        shell_function="export:run",
        where="shell",
    ),
    Command(
        "prune",
        "Free disk space by dropping old tool output. All else stays.",
        ("thread prune --dry-run", "thread prune --until 2026-03-31 --all-projects"),
        "prune:run",
        options=(
            Option("--until", "Up to this date: 2026-03-14, 30d. Default: 90d.", "DATE"),
            Option("--all-projects", "In every project."),
            Option("--dry-run", "Only show what would go."),
            YES,
        ),
        where="shell",
    ),
    Command(
        "share",
        "Write decisions, feedback and lessons to a folder for git.",
        ("thread share",),
        "share:run",
        (Argument("FOLDER", "Default: .thread-memory in the project.", "path"),),
    ),
    Command(
        "link",
        "Join the memory of a moved folder, a worktree or a clone to this project.",
        ("thread link ~/code/old-name",),
        "link:run",
        (Argument("FOLDER", "Where the project, or its worktree, used to be.", "path", is_required=True),),
        (YES,),
    ),
    Command(
        "forget",
        "Erase an event, a record, a session or a text for good.",
        ("thread forget event-12", "thread forget --text hunter2 --yes"),
        "forget:run",
        (Argument("ID|SESSION", "Such as event-12 or dec-3, or a session.", offers="typed ids"),),
        (
            Option("--text", "This text, in every project unless --project is given; - for stdin.", "TEXT"),
            Option("--everything", "The whole project."),
            Option("--secrets", "The secrets that an earlier version stored, in every project."),
            YES,
        ),
        shell_function="forget:run",
    ),
)

_HARNESSES = Argument(
    "HARNESS",
    "dsh, claude-code, codex, qwen-code, pi, opencode, kilo, gemini-cli, copilot-cli. None: ask about each found.",
    "list",
    "harnesses",
)
_WIRING = (Option("--dry-run", "Show the changes without making them."), YES)

SETTING_UP = (
    Command(
        "install",
        "Wire memory into your coding agents.",
        ("thread install claude-code --dry-run",),
        arguments=(_HARNESSES,),
        options=_WIRING,
        common=(JSON,),
        shell_function="install:install",
        where="shell",
        catches_up=False,
    ),
    Command(
        "uninstall",
        "Take the wiring out again. The memory stays.",
        ("thread uninstall codex",),
        arguments=(_HARNESSES,),
        options=_WIRING,
        common=(JSON,),
        shell_function="install:uninstall",
        where="shell",
        catches_up=False,
    ),
    Command(
        "doctor",
        "Check the store, the index and each harness's wiring.",
        ("thread doctor --repair",),
        "doctor:run",
        options=(Option("--repair", "Rebuild the index, and salvage a damaged store."),),
        catches_up=False,
    ),
    Command(
        "config",
        "Show the settings, or change one.",
        ("thread config", "thread config improve.mode strict"),
        "config:run_line",
        (Argument("NAME [VALUE]", "A setting, and the value to give it.", "list", "settings"),),
        (Option("--reset", "Go back to the default; with a folder, take it out of exclude."),),
        common=(JSON,),
        shell_function="config:run",
        dashes="words",
        catches_up=False,
    ),
    Command(
        "mcp",
        "Serve the memory tools to an MCP client over stdio.",
        ("thread mcp --project ~/code/shop",),
        common=(PROJECT, SESSION),
        shell_function="mcp:run",
        where="shell",
    ),
)
