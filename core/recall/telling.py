"""An earlier session or decision in the few lines that the model is given. Nothing here comes from a tool's output."""

from core.memory.context import Context
from core.memory.digest import Digest, Quote
from core.memory.handoff import handoff
from core.recall.checkout import changed_since
from core.recall.names import names_in, terms_in
from core.store.events import ASSISTANT_MESSAGE, TOOL_CALL, USER_MESSAGE
from core.store.queries import MAIN_AGENT, Events
from core.store.records import DECISION, Record, Records
from core.store.sessions import short_name
from core.text.escaping import injectable, shorten
from core.text.toolcalls import action_of

_FILES_CHECKED, _FILES_NAMED = 12, 4
_READ_CHARS, _QUOTE_CHARS, _OPENING_CHARS, _DECISION_CHARS = 8000, 1500, 250, 300
_TERMS_OF_A_SUBJECT = 2  # "yes" and "create a PR" do not say what the work was
_EVENTS_READ = 12
_TURNS_READ = 3


def of_session(ctx: Context, digest: Digest, room: int) -> list[str]:
    """The hand-off, then what has happened to it since."""
    since = [line for line in (_files_since(ctx, digest), *_decisions_since(ctx, digest)) if line]
    since = [line for line in since if len(line) < room // 3]
    return [*handoff(digest, room - sum(len(line) + 1 for line in since)).split("\n"), *since]


def around_turn(ctx: Context, digest: Digest, turn: int, prompt: str) -> Digest:
    """The digest as if the session had been only about one of its turns. What the prompt quotes is not repeated."""
    asked, answer = _exchange(Events(ctx.store, None).where(session=digest.session, agent=MAIN_AGENT), turn)
    if not asked or not answer:
        return digest
    if answer.text[:200] in prompt:
        return digest._replace(outcome=None, outcome_of=None, closing=None, unanswered=None)
    is_the_end = digest.outcome is not None and answer.event >= digest.outcome.event
    return digest._replace(
        request=asked if len(terms_in(asked.text)) >= _TERMS_OF_A_SUBJECT else digest.request,
        outcome=answer._replace(text=_from_first_mention(answer.text, names_in(prompt[:_QUOTE_CHARS]))),
        follow_ups=[],
        outcome_of=None,
        closing=None,
        unanswered=digest.unanswered if is_the_end else None,
    )


def _from_first_mention(answer: str, names: set[str]) -> str:
    """Only an answer's beginning fits, so it skips ahead to the line that has one of the prompt's names."""
    lower = answer.lower()
    place = min((lower.index(name) for name in names if name in lower), default=0)
    line = answer.rfind("\n", 0, place)
    if line > _OPENING_CHARS:
        opening = shorten(answer.splitlines()[0], _OPENING_CHARS // 2)
        answer = f"{opening} […]{answer[line:]}"
    return answer[:_QUOTE_CHARS]


def _exchange(session: Events, turn: int) -> tuple[Quote | None, Quote | None]:
    """A prompt and the answer or plan that ended its work, which may run on past an interruption."""
    prompts = list(session.where(kinds=[USER_MESSAGE], searchable=True, after=turn - 1).oldest_first(_TURNS_READ + 1))
    if not prompts or prompts[0].is_rewound:
        return None, None
    ends: list[int | None] = [prompt.id for prompt in prompts[1:]]
    for end in [*ends, None][:_TURNS_READ]:
        work = session.where(kinds=(ASSISTANT_MESSAGE, TOOL_CALL), searchable=True, after=turn, before=end)
        if answer := _conclusion(work):
            return Quote(prompts[0].body[:_QUOTE_CHARS], prompts[0].id), answer
    return None, None


def _conclusion(work: Events) -> Quote | None:
    """The longest of what was said after the last call; what came before a call is narration."""
    said = []
    for event in work.newest_first(_EVENTS_READ):
        if event.is_rewound:
            continue
        if event.kind == ASSISTANT_MESSAGE:
            said.append(Quote(event.body[:_READ_CHARS], event.id))
        elif action_of(event.tool) == "plan" and isinstance(event.input, dict) and event.input.get("plan"):
            return Quote(str(event.input["plan"])[:_READ_CHARS], event.id)
        elif action_of(event.tool) != "tasks":
            break
    return max(said, key=lambda quote: len(quote.text), default=None)


def _files_since(ctx: Context, digest: Digest) -> str:
    changed = changed_since(ctx, digest, [file.path for file in digest.files[:_FILES_CHECKED]])
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in changed))
    more = " and more" if len(names) > _FILES_NAMED else ""
    return injectable(f"Changed again since then: {', '.join(names[:_FILES_NAMED])}{more}") if names else ""


def _decisions_since(ctx: Context, digest: Digest) -> list[str]:
    shared = Records(ctx.store, None)
    ended = shared.where(kinds=[DECISION], statuses=["superseded", "revoked"], session=digest.session, limit=2)
    return [
        injectable(f"Its decision {one.typed_id} ({shorten(one.text, 60)}) {_fate(shared, one, 80)}") for one in ended
    ]


def of_decision(ctx: Context, decision: Record) -> str:
    author = "the agent" if decision.author == "agent" else "the user"
    about = f"{decision.created[:10]}, by {author}, session {short_name(decision.session)}"
    fate = _fate(Records(ctx.store, None), decision, _DECISION_CHARS)
    return injectable(f"Decision {decision.typed_id} ({about}): {shorten(decision.text, _DECISION_CHARS)} | It {fate}")


def _fate(records: Records, decision: Record, limit: int) -> str:
    if decision.is_open:
        return "still holds."
    if current := records.current(decision):
        return f"no longer holds; {current.typed_id} does: {shorten(current.text, limit)}"
    return "no longer holds."
