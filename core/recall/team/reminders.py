"""Reading index-team.db: the standing words that the team's files hold, and their lines that the user had to repeat."""

from core.memory.context import Context
from core.recall.answers import answered
from core.recall.standing.lines import Line, standing_lines
from core.search.index_file import IndexFile

FILE = IndexFile("index-team.db", 1)
FIRST_EDIT = ">*"  # as a trigger
# Of the standing index's sentences, those that sound a little like a wish. The rest are tasks.
WISHES = "sayings WHERE wording > -1.5 AND whole = ''"


def lines_for(ctx: Context, harness: str | None) -> list[Line]:
    """The standing words that this harness's files do not tell its model, and the reminders. None is any harness."""
    own = standing_lines(ctx)
    rows = FILE.read(ctx, "SELECT told FROM progress") if ctx.settings.team_files else []
    if not rows or not (rows[0]["reminders"] or rows[0]["readers"]):
        return own
    settled, readers = answered(ctx.store), rows[0]["readers"]
    reminders = [
        line
        for line, only_for in ((Line(*line), only_for) for line, only_for in rows[0]["reminders"])
        if settled.isdisjoint(line.alike) and (only_for is None or harness in (None, *only_for))
    ]
    reminded = {key for line in reminders for key in line.alike}

    def is_needed(line: Line) -> bool:
        if line.key in readers and harness in (None, *readers[line.key]):
            return False
        return line.is_for_start or line.key not in reminded

    return [*filter(is_needed, own), *reminders]
