"""Every `improve` command, declared once."""

from core.commands.declaration import JSON, PROJECT, SESSION, YES, Argument, Command, Option

_KIND = Argument("lesson|recipe", "A mistake to avoid, or a fix that works.", offers=("lesson", "recipe"))
_ENTRY = Argument("ID", "An id, or its end.", offers="entries", is_required=True)
_DRAFT = Argument("ID", "A draft's id or its end, or a candidate's id.", offers="drafts", is_required=True)
_ENTRY_OR_DRAFT = Argument(
    "ID", "An entry's or a draft's id, or its end.", offers="entries and drafts", is_required=True
)
_WORDING = (
    Option("--title", "What it says, in a few words.", "TEXT"),
    Option("--mistake", "Lesson: what went wrong.", "TEXT"),
    Option("--prevention", "Lesson: the rule to follow; - for stdin.", "TEXT"),
    Option("--problem", "Recipe: the symptom or the error.", "TEXT"),
    Option("--solution", "Recipe: what works; - for stdin.", "TEXT"),
    Option("--applies-when", "The situation that it is for.", "TEXT"),
    Option("--keywords", "Any one of them in a prompt brings it in.", "WORDS"),
    Option("--when-using", "Commands, tools or files whose use brings it in, with commas between.", "LIST"),
)
_HERE = Option("--here", "Limit it to this project.")
_EVERYWHERE = Option("--everywhere", "Let it apply in every project.")
_TO_FILE = Option("--to-file", "Also add it to the project's AGENTS.md or CLAUDE.md.")
_ALL_PROJECTS = Option("--all-projects", "Include those limited to other projects.")
_ALL_UNLESS_NAMED = (JSON, PROJECT._replace(help="Only this folder's project, instead of all."), SESSION)

COMMANDS = (
    Command(
        "confirm",
        "Make a rule of standing words or a trap that `improve` lists.",
        ("improve confirm said-3fa9c1", 'improve confirm said-3fa9c1 "Work on a feature branch" --to-file'),
        "improve.findings:confirm",
        (
            Argument("ID", "As `improve` lists it.", is_required=True),
            Argument("TEXT", "A better wording; - for stdin.", "text"),
        ),
        (_TO_FILE,),
    ),
    Command(
        "silence",
        "Never tell the agent these standing words or traps again.",
        ("improve silence said-3fa9c1 trap-77c2d0",),
        "improve.findings:silence",
        (Argument("IDS", "As `improve` lists them.", "words", is_required=True),),
    ),
    Command(
        "unsilence",
        "Undo a silence, or list what is silenced.",
        ("improve unsilence said-3fa9c1",),
        "improve.findings:unsilence",
        (Argument("IDS", "None: list them.", "words"),),
    ),
    Command(
        "add",
        "Add a lesson or a recipe.",
        (
            'improve add lesson --title "Use pnpm" --prevention "Never run npm here"',
            'improve add recipe --title "ABI mismatch" --solution "npm rebuild" --here',
        ),
        arguments=(_KIND._replace(is_required=True),),
        options=(*_WORDING, Option("--supersedes", "The entry that it replaces.", "ID", offers="entries"), _HERE),
        common=(JSON, PROJECT._replace(help="Limit it to this folder's project."), SESSION),
        shell_function="entries:add",
    ),
    Command(
        "list",
        "List the lessons and recipes of this project.",
        ("improve list recipes",),
        "improve.entries:listing",
        (_KIND,),
        (_ALL_PROJECTS,),
    ),
    Command(
        "show",
        "Show an entry or a draft, with its evidence.",
        ("improve show k3x9qa",),
        "improve.entries:show",
        (_ENTRY_OR_DRAFT,),
    ),
    Command(
        "edit",
        "Reword an entry or a draft, in $EDITOR or by options.",
        ("improve edit k3x9qa", 'improve edit k3x9qa --keywords "pnpm npm install"'),
        arguments=(_ENTRY_OR_DRAFT,),
        options=(*_WORDING, _HERE, _EVERYWHERE),
        shell_function="entries:edit",
    ),
    Command(
        "enable",
        "Put an entry in force.",
        ("improve enable k3x9qa",),
        arguments=(_ENTRY,),
        shell_function="entries:enable",
    ),
    Command(
        "disable",
        "Stop sending an entry to the model. It stays in its file.",
        ("improve disable k3x9qa",),
        arguments=(_ENTRY,),
        shell_function="entries:disable",
    ),
    Command(
        "review",
        "Step through drafts and candidates, the best first: approve, edit, reject or skip.",
        ("improve review",),
        common=_ALL_UNLESS_NAMED,
        shell_function="drafts:step_through",
    ),
    Command(
        "drafts",
        "List the drafts and candidates that wait for review.",
        ("improve drafts --json",),
        common=_ALL_UNLESS_NAMED,
        shell_function="drafts:listing",
    ),
    Command(
        "approve",
        "Put a draft or a candidate in force, or do what it proposes.",
        ("improve approve k3x9qa",),
        "improve.review:approve",
        (_DRAFT,),
        (_EVERYWHERE, _TO_FILE, Option("--supersedes", "The decision that a candidate replaces, or none.", "ID")),
    ),
    Command(
        "reject",
        "Reject a draft or a candidate, so that its idea is not offered again.",
        ("improve reject k3x9qa that was a one-off",),
        arguments=(_DRAFT, Argument("REASON", "Why; - for stdin.", "text")),
        options=(Option("--reason", "The same, as an option.", "TEXT"),),
        shell_function="drafts:reject",
    ),
    Command(
        "inject",
        "Print the block that a prompt would get.",
        ("improve inject upgrade node to 24",),
        "improve.recall:inject",
        (Argument("PROMPT", "The rest of the line, or - for stdin.", "text", is_required=True),),
        dashes="anything",
    ),
    Command(
        "fix",
        "Show what is known about an error, and what ended it before.",
        ("improve fix NODE_MODULE_VERSION mismatch", "npm test 2>&1 | improve fix -"),
        "improve.recall:fix",
        (Argument("ERROR", "The rest of the line, or - for stdin.", "text", is_required=True),),
        dashes="anything",
    ),
    Command(
        "distill",
        "Turn the queued corrections and fixes into offers, with or without a model.",
        ("improve distill",),
        "improve.learn:distill",
        options=(Option("--plain", "Use no model, even if one is configured.", passed_as="plainly"),),
        shell_function="drafts:distill",
    ),
    Command(
        "mine",
        "Find what is worth keeping in stored history, with or without a model.",
        ("thread import && improve mine", "improve mine --with claude-code", 'improve mine --with "ollama run qwen3"'),
        options=(
            Option(
                "--with",
                "Let a model read this project: a harness, a command, or `endpoint`.",
                "MODEL",
                offers="harnesses",
                passed_as="model",
            ),
            YES,
            Option("--limit", "The most offers; without a model, 20 may wait at once.", "N", is_number=True),
        ),
        common=_ALL_UNLESS_NAMED,
        shell_function="drafts:mine",
    ),
    Command(
        "rules",
        "List the guard's rules and the traps; remove one, or change a rule's mode.",
        ("improve rules", "improve rules mode rule-3fa9c1 deny", "improve rules remove rule-3fa9c1"),
        "improve.rules:run",
        (
            Argument("remove|mode", "What to do with the rule.", offers=("remove", "mode")),
            Argument("ID", "A rule or a trap.", offers="rules"),
            Argument("warn|deny", "Its new mode.", offers=("warn", "deny")),
        ),
        (_ALL_PROJECTS,),
    ),
    Command(
        "backtest",
        "Replay history through a fresh guard and its traps, changing nothing.",
        ("improve backtest ~/.claude/projects",),
        "improve.rules:backtest",
        (Argument("PATH", "Transcripts or event lines. None: this project's history.", "list"),),
        catches_up=False,
    ),
    Command(
        "stats",
        "Count entries, uses and rules, and what distillation has used.",
        ("improve stats",),
        "improve.stats:run",
    ),
    Command(
        "import",
        "Import the data of the dsh Error Improvement plugin.",
        ("improve import ~/.dsh/error-improvement",),
        "improve.learn:import_original",
        (Argument("FOLDER", "Its folder. None: the one in dsh's home."),),
    ),
)
