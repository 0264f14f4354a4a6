"""Every `thread` command, declared once: here, or in setup_table.py."""

from core.commands.declaration import JSON, PROJECT, SESSION, YES, Argument, Command, Option
from core.commands.setup_table import MOVING, SETTING_UP

_LIMIT = Option("--limit", "Show at most this many.", "N", is_number=True)
_FILTERS = (
    Option("--kind", "Such as user_message, tool_result or decision.", "KIND", offers="event kinds"),
    Option("--since", "From this date on: 2026-03-14, monday, 7d, 'last week'.", "DATE"),
    Option("--until", "Up to this date or time.", "DATE"),
)
_TARGET = Argument("TARGET", "An id such as event-12 or dec-3, a session or a path.", offers="typed ids")

_FINDING = (
    Command(
        "import",
        "Import transcripts, event lines, exports or a shared folder.",
        ("thread import", "thread import ~/backup/claude-projects"),
        "importing:run_one",
        (Argument("PATH", "Files or folders, or - for stdin. None: your agents' own folders.", "list"),),
        common=(JSON, PROJECT._replace(help="Put every session in this project."), SESSION),
        shell_function="importing:run",
    ),
    Command(
        "search",
        "Search decisions, lessons and everything that was said and done.",
        ("thread search why did we drop redis", "thread search '\"connection reset\" tool:Bash' --since 2026-03-01"),
        "search:run",
        (
            Argument(
                "QUERY", 'Words, "a phrase", -word, kind:, tool: or file:. With -, a query per line of stdin.', "words"
            ),
        ),
        (
            _LIMIT,
            *_FILTERS,
            Option("--in", "Only this session.", "SESSION", offers="sessions", passed_as="inside"),
            Option("--by", "Each session once, as its best hit.", "session", offers=("session",)),
            Option("--all-projects", "Search every project."),
        ),
        shell_function="search:run",
        dashes="words",
    ),
    Command(
        "projects",
        "List the projects that have memory.",
        ("thread projects",),
        "sessions.projects:run",
        where="shell",
    ),
    Command(
        "ls",
        "List the sessions, what one holds, or the ones that changed a file.",
        ("thread ls --since 'last week'", "thread ls src/auth.py"),
        "sessions.ls:run",
        (_TARGET,),
        (
            _LIMIT,
            Option("--offset", "Skip this many rows.", "N", is_number=True),
            *_FILTERS,
            Option("--branch", "Sessions that were on this branch; part of its name will do.", "NAME"),
            Option("--harness", "Sessions of this harness.", "NAME", offers="harnesses"),
            Option("--all-projects", "The sessions of every project."),
        ),
        reads_memory=True,
    ),
    Command(
        "show",
        "Read a session: its digest, then its conversation.",
        ("thread show 3f9a77c2", "thread show --brief"),
        "sessions.show:run",
        (Argument("SESSION", "The start of its id, or an event of it. None: the latest.", offers="sessions"),),
        (Option("--brief", "Only a hand-off of 2,000 characters, for any agent."),),
    ),
    Command(
        "resume",
        "Reopen a session in its harness and folder, or hand it to another.",
        ("thread resume", "thread resume 3f9a77c2 --with codex"),
        arguments=(Argument("SESSION", "The start of its id. None: pick from a list.", offers="sessions"),),
        options=(
            Option("--with", "Start this harness on the hand-off.", "HARNESS", offers="harnesses", passed_as="harness"),
            Option("--print", "Print the command instead of running it.", passed_as="only_print"),
        ),
        shell_function="resume:run",
        where="shell",
    ),
    Command(
        "cd",
        "Show one thing with its neighbours and links.",
        ("thread cd event-12",),
        "navigate:cd",
        (_TARGET,),
        reads_memory=True,
    ),
    Command(
        "cat",
        "Print an event, record, document, lesson, image or session whole.",
        ("thread cat event-12", "thread cat docs/plan.md"),
        "navigate:cat",
        (_TARGET,),
        (
            Option("--offset", "Start at this character.", "N", is_number=True),
            Option("--limit", "Print at most this many characters.", "N", is_number=True),
        ),
        shell_function="navigate:cat",
        reads_memory=True,
    ),
    Command(
        "grep",
        "Find literal text, the newest first.",
        ("thread grep ECONNRESET",),
        "navigate:grep",
        (Argument("TEXT", "Literal text; case matters if it has a capital.", "text"),),
        (_LIMIT, *_FILTERS),
        dashes="words",
    ),
)

_KIND = Argument("ast|dec|fdb|gol", "A document, a decision, feedback or a goal.", offers="record kinds")
_IDS = Argument("IDS|all", "Such as 3, 3,4 or all.", "words", offers="records")

_RECORDS = (
    Command(
        "thread-reg",
        "Record a decision, goal, preference or document, or list them.",
        ("thread-reg dec use session cookies --supersedes 1", 'thread-reg fdb "never use npm"', "thread-reg dec"),
        "register:run",
        (_KIND, Argument("TEXT", "The rest of the line, a path for ast, or - for stdin.", "text")),
        (
            Option("--supersedes", "The decision that this one replaces.", "ID", offers="records"),
            Option("--from", "The hit or message that it rests on.", "ID", passed_as="cited"),
            Option("--propose", "Make a candidate to confirm later."),
            Option("--global", "Feedback for every project.", passed_as="is_global"),
        ),
    ),
    Command(
        "thread-rev",
        "Revoke records or abandon goals. `thread why` still shows them.",
        ("thread-rev dec 3,4",),
        "revoke:run",
        (_KIND, _IDS),
    ),
    Command(
        "thread-cfm",
        "List, finish, confirm or drop todos and candidates.",
        ("thread-cfm", "thread-cfm do t#1", "thread-cfm do c#2 use Postgres 17"),
        "confirm:run",
        (
            Argument("do|cnl", "Finish or confirm, or drop.", offers=("do", "cnl")),
            Argument("ID", "t#N, c#N, or all after cnl.", offers="inbox"),
            Argument("TEXT", "A candidate's corrected text.", "text"),
        ),
    ),
    Command(
        "thread-iso",
        "Keep what a session says and records to itself.",
        ("thread-iso", "thread-iso --session s1"),
        "isolation:isolate",
        asks_session=True,
    ),
    Command(
        "thread-uniso",
        "Share a session's new work again. Earlier work stays private.",
        ("thread-uniso",),
        "isolation:unisolate",
        asks_session=True,
    ),
    Command(
        "thread-pub",
        "Share records that were made in isolation, or list them.",
        ("thread-pub", "thread-pub dec 4"),
        "isolation:publish",
        (_KIND, _IDS._replace(offers="private records")),
        asks_session=True,
    ),
    Command(
        "improve-review",
        "List, show, approve or reject drafts.",
        ("/improve-review approve k3x9qa",),
        "improve.review:run",
        (
            Argument("show|approve|reject", offers=("show", "approve", "reject")),
            Argument("ID", offers="drafts"),
            Argument("REASON", shape="text"),
        ),
        where="slash",
    ),
)

_BUDGET = Option("--budget", "Instead of the budget_chars setting.", "CHARS", is_number=True)

_LOOKING = (
    Command(
        "card",
        "Print the card that a session is sent on its first turn.",
        ("thread card --after-compaction",),
        "delivery:card",
        options=(Option("--after-compaction", "The form sent after a compaction."), _BUDGET),
    ),
    Command(
        "recall",
        "Show what the model is told from earlier sessions, and why.",
        ("thread recall why do uploads time out", "thread recall --in 266b3f40", "thread recall --replay"),
        "recall:run",
        arguments=(Argument("PROMPT", "A prompt to try, as the first of a new session here.", "text"),),
        options=(
            Option("--in", "What a past session was sent.", "SESSION", passed_as="told_to"),
            Option(
                "--replay", "Replay this project's history, each session meeting only its past.", passed_as="replays"
            ),
            Option(
                "--with",
                "With --replay: let a model pick from what you typed, as `improve mine --with` does.",
                "MODEL",
                offers="harnesses",
                passed_as="model",
            ),
            YES,
        ),
        shell_function="recall:run",
        dashes="words",
    ),
    Command(
        "delta",
        "Print what other sessions changed since this one last heard.",
        ("thread delta --session s1",),
        "delivery:delta",
        options=(_BUDGET,),
    ),
    Command(
        "why",
        "Find the session and the reasons behind code or a decision.",
        ("thread why src/auth.py:42", "thread why 3f9a77c", "thread why '#138'", "thread why dec-3"),
        "why.targets:run",
        (
            Argument(
                "TARGET",
                "A commit, FILE:LINE, a file, a name in the code, '#138', or an id such as dec-3 or event-12.",
                "words",
                "typed ids",
                is_required=True,
            ),
        ),
        reads_memory=True,
    ),
    Command(
        "report",
        "Sum up a week or a branch, with the tokens that it took.",
        ("thread report", "thread report --since yesterday --all-projects", "thread report --branch oauth --markdown"),
        "report:run",
        options=(
            _FILTERS[1]._replace(help="From this date on: 2026-03-14, monday, 30d. Default: seven days."),
            _FILTERS[2],
            Option("--branch", "The work on this branch; part of its name will do.", "NAME"),
            Option("--all-projects", "The work in every project."),
            Option("--full", "Every piece and commit, however long."),
            Option("--markdown", "For a stand-up or a pull request."),
        ),
    ),
    Command(
        "repl",
        "Take slash lines from a terminal, a pipe or a transcript.",
        ("thread repl", "thread repl --transcript session.jsonl --yes"),
        options=(
            Option("--transcript", "Apply the commands that the user typed in it.", "FILE"),
            Option("--follow", "Keep reading as the transcript grows."),
            YES,
        ),
        shell_function="repl:run",
        where="shell",
    ),
    Command("stats", "Show sizes, activity, and what the model was told.", ("thread stats",), "stats:run"),
    Command(
        "view",
        "Write this project's memory as one HTML page.",
        ("thread view --output memory.html",),
        "view.page:run",
        options=(Option("--output", "Where to write it; - for stdout.", "FILE"),),
        where="shell",
    ),
)

COMMANDS = (*_FINDING, *_RECORDS, *_LOOKING, *MOVING, *SETTING_UP)
# As `thread --help` lists them. A test fails for a command that is in no group.
HELP_GROUPS = {
    "Every day": ("search", "why", "report", "ls", "show", "resume", "view"),
    "Decisions, goals and feedback": ("reg", "cfm", "rev", "share"),
    "Looking closer": ("grep", "cat", "cd", "recall", "projects", "stats", "repl"),
    "Privacy": ("iso", "uniso", "pub", "forget"),
    "Setting up and moving": ("install", "uninstall", "config", "doctor", "import", "export", "link", "prune"),
    "For harnesses": ("card", "delta", "mcp"),
}
SLASH_TABLE = tuple(command for command in COMMANDS if command.where != "shell")


def find_command(name: str) -> Command | None:
    """The command of a slash line. /reg and /thread-reg are one command, and so are /search and /thread-search."""
    short_name = name.lower().removeprefix("thread-")
    return next((command for command in SLASH_TABLE if command.short_name == short_name), None)
