"""Making a digest, one event at a time. All that is kept between events is stored, so that it can go on later."""

from core import clock
from core.memory.calls import is_failure
from core.memory.context import Context
from core.memory.digest import Commit, Digest, Failure, FileChange, Quote
from core.memory.digesting import publishing, titles, wording
from core.memory.digesting.files import in_project
from core.shell.errors import excerpt
from core.shell.lines import working_commands
from core.store.events import ASSISTANT_MESSAGE, FACT, NOTICE, TOOL_CALL, TOOL_RESULT, USER_MESSAGE, Event
from core.text.escaping import shorten
from core.text.phrases import command_line
from core.text.toolcalls import action_of, shell_command, touched_paths
from core.text.words import distinctive_terms

_REQUEST_CHARS, _ANSWER_CHARS, _LINE_CHARS = 1500, 1500, 240
_COMMAND_CHARS, _OUTPUT_CHARS = 8000, 300
_FOLLOW_UPS = 6
_AWAITED_CALLS = 64
_FINISHED = ("completed", "done", "deleted", "cancelled", "canceled")

# A turn's size is counted in tool calls. One far smaller than the session's largest, such as "commit this" or a side
# question, does not conclude the work.
_EDIT_SIZE, _ANSWER_CHARS_PER_CALL, _SMALL_TURN = 4, 150, 1 / 2
_LATE_SECONDS = 60  # a prompt this much older than the last call was added to the log afterwards


class Progress:
    def __init__(self, session: str) -> None:
        self.session = session
        self.last_event = self.events = self.prompts = 0
        self.first = self.last = ""
        self.folders: list[str] = []
        self.branches: list[str] = []
        self.titles: dict[titles.TitleSource, Quote] = {}
        self.request: Quote | None = None
        self.follow_ups: list[Quote] = []
        self.purpose: Quote | None = None  # the latest prompt that says what the work is for
        self.files: dict[str, FileChange] = {}  # by the path as the call named it
        self.commits: list[Commit] = []
        self.pull_requests: dict[str, Quote] = {}
        self.tasks: dict[str, Quote] = {}
        self.closed_tasks: dict[str, Quote] = {}
        self.failure: Failure | None = None
        self.awaited: dict[str, list[Quote]] = {}  # by call: its paths, its command or its task, until its result
        self.outcome: Quote | None = None
        self.outcome_of: Quote | None = None
        self.is_outcome_built = False  # else it is only an answer, which a later one may take back
        self.largest_turn = 0.0
        self.closing: Quote | None = None
        # The turn under way. One that is cut off before its answer runs on into the next.
        self.prompt: Quote | None = None
        self.answer: Quote | None = None
        self.is_answered = False  # and then woken by the harness, as when a background task reports in
        self.size = 0.0
        self.has_built = False  # it has edited or committed
        self.acted_at = ""
        self.is_out_of_order = False  # the last prompt: a repair in format 2 may have added it, long after its answer
        self.has_user = False  # not every prompt came from a script

    def needs_body(self, event: Event) -> bool:
        if event.kind == TOOL_CALL:
            return action_of(event.tool) in ("shell", "write", "plan", "tasks")
        if event.kind == TOOL_RESULT:
            awaited = self.awaited.get(_call_key(event))
            if awaited and action_of(event.tool) == "shell":
                return event.error or publishing.may_publish(awaited[0].text)
            return bool(awaited) and action_of(event.tool) == "tasks"
        return event.kind == FACT or (event.kind in (USER_MESSAGE, ASSISTANT_MESSAGE) and not event.agent)

    def take(self, event: Event) -> None:
        if event.id > self.last_event:
            self.last_event = event.id
        if event.kind == FACT:
            self._take_fact(event)
            return
        self.events += 1
        if event.ts < self.first or not self.first:
            self.first = event.ts
        if event.ts > self.last:
            self.last = event.ts
        if event.kind == TOOL_CALL:
            self._take_call(event)
        elif event.kind == TOOL_RESULT:
            self._take_result(event)
        elif event.agent or not event.searchable or event.is_rewound or event.via in ("answer", "choice"):
            return
        elif event.kind == NOTICE:
            self.is_answered = self.answer is not None
        elif event.kind == USER_MESSAGE and not command_line(event.body):
            self._take_prompt(event)
        elif event.kind == ASSISTANT_MESSAGE and event.body.strip():
            self._take_answer(event)

    def _take_fact(self, event: Event) -> None:
        meta, value = event.meta, Quote(shorten(event.body, _LINE_CHARS), event.id)
        name = meta.get("name")
        if name == "folder" and event.body not in self.folders:
            self.folders.append(event.body)
        elif name == "branch" and value.text != "HEAD":
            self.branches = [*(branch for branch in self.branches if branch != value.text), value.text]
        elif name == "pull_request" and publishing.pull_request_in(value.text) == value.text:
            self.pull_requests.setdefault(value.text, value)
        elif name == "user_title":
            self.titles["user"] = value
        elif name == "title" and "about" not in meta:  # with it, the title is of a session that we do not have
            self.titles["harness"] = value

    def _take_prompt(self, event: Event) -> None:
        words = wording.typed_words(event.body)
        self.prompts += 1
        self.has_user = self.has_user or event.via != "script"
        self.is_out_of_order = event.ts < self.acted_at and clock.shifted(event.ts, _LATE_SECONDS) < self.acted_at
        self._end_turn()
        self._go_past_failure()
        if not words:
            return
        written = wording.written_words(words)
        self.prompt = Quote(shorten(wording.flattened((written or words)[:_REQUEST_CHARS]), _LINE_CHARS), event.id)
        is_first = not self.files and (not self.request or wording.is_greeting(self.request.text))
        if is_first:
            self.request = Quote(wording.abridged(words, _REQUEST_CHARS), event.id)
        if line := (heading := titles.specific_heading(words)) or titles.specific_line(words):
            source: titles.TitleSource = "heading" if heading else "request"
            self.titles.setdefault(source if is_first else "follow-up", Quote(line, event.id))
        is_request = is_first or (self.request and self.request.text.startswith(words[:_LINE_CHARS]))
        if written and (line or wording.is_objection(written)) and not is_request:
            others = [earlier for earlier in self.follow_ups if earlier.text != self.prompt.text]
            self.follow_ups = [*others, self.prompt][-_FOLLOW_UPS:]
        if is_first or titles.names_a_task(words):
            self.purpose = self.prompt

    def _take_answer(self, event: Event) -> None:
        if wording.is_narration(event.body):
            return
        answer = Quote(wording.abridged(event.body, _ANSWER_CHARS), event.id)
        if not self.answer or len(answer.text) >= len(self.answer.text):  # a shorter one is an afterthought
            self.answer = answer

    def _end_turn(self) -> None:
        if not self.answer:
            return
        if heading := titles.specific_heading(self.answer.text, least_words=4):
            self.titles.setdefault("answer", Quote(heading, self.answer.event))
        size = self.size + len(self.answer.text) / _ANSWER_CHARS_PER_CALL
        is_pleasantry = not self.size and self.prompt is not None and wording.is_pleasantry(self.prompt.text)
        is_large = size >= self.largest_turn * _SMALL_TURN
        if not self.outcome or (not is_pleasantry and (is_large or self._answers_again(self.outcome, self.answer))):
            self.outcome, self.outcome_of, self.closing = self.answer, self.purpose, None
            self.is_outcome_built = self.has_built
        elif not is_pleasantry:
            self.closing = self.answer
        self.prompt = self.answer = None
        self.is_answered = self.has_built = False
        self.size, self.largest_turn = 0, max(size, self.largest_turn)

    def _answers_again(self, earlier: Quote, later: Quote) -> bool:
        """Where nothing was built, the last word on a subject stands, however short it is."""
        if self.is_outcome_built or self.has_built:
            return False
        if self.purpose == self.outcome_of or (self.prompt and wording.is_objection(self.prompt.text)):
            return True
        before, now = (
            distinctive_terms(f"{asked.text if asked else ''} {answer.text}")
            for asked, answer in ((self.outcome_of, earlier), (self.prompt, later))
        )
        return not before.isdisjoint(now)

    def _take_call(self, event: Event) -> None:
        action, tool = action_of(event.tool), event.tool or ""
        arguments = event.arguments
        if not event.searchable or (event.is_rewound and action != "shell"):  # a rewind undoes no commit
            return
        if action == "write":
            self._await(event, touched_paths(tool, event.input))
        elif command := shell_command(tool, arguments):
            self._await(event, [command[:_COMMAND_CHARS]])
        if event.agent:
            return
        if action == "tasks":  # often the turn's last call, after which the answer still stands
            self._take_tasks(event, arguments)
            return
        if not self.is_answered:
            self.answer = None  # what was said before it was narration
        self.acted_at = event.ts
        self.size += 1
        if action == "plan" and isinstance(plan := arguments.get("plan"), str):
            self.answer = Quote(wording.abridged(f"Proposed a plan:\n\n{plan}", _ANSWER_CHARS), event.id)
            if heading := titles.specific_heading(plan):
                self.titles.setdefault("plan", Quote(heading, event.id))

    def _await(self, event: Event, texts: list[str]) -> None:
        self.awaited[_call_key(event)] = [Quote(text, event.id) for text in texts]
        if len(self.awaited) > _AWAITED_CALLS:
            del self.awaited[next(iter(self.awaited))]

    def _take_tasks(self, event: Event, arguments: dict[str, object]) -> None:
        """A call gives the whole list, changes one task by its id, or adds one, whose id comes with the result."""
        subject = _task_text(arguments)
        if isinstance(listed := arguments.get("todos", arguments.get("plan")), list):
            unfinished = [task for task in listed if isinstance(task, dict) and task.get("status") not in _FINISHED]
            texts = filter(None, map(_task_text, unfinished))
            self.tasks = {f"listed {place}": Quote(text, event.id) for place, text in enumerate(texts)}
        elif "taskId" in arguments:
            name, status = str(arguments["taskId"]), arguments.get("status")
            is_finished = status in _FINISHED if status else name in self.closed_tasks
            if task := self.tasks.pop(name, None) or self.closed_tasks.pop(name, None):
                (self.closed_tasks if is_finished else self.tasks)[name] = Quote(subject or task.text, task.event)
        elif subject:
            self._await(event, [subject])

    def _take_result(self, event: Event) -> None:
        if event.meta.get("running"):
            return
        action = action_of(event.tool)
        for awaited in self.awaited.pop(_call_key(event), ()):
            if action == "shell":
                self._take_command(awaited, event)
            elif action == "write" and not event.error:
                before = self.files.get(awaited.text)
                edits, purpose = (
                    (before.edits + 1, before.purpose) if before else (1, self.purpose.event if self.purpose else 0)
                )
                self.files[awaited.text] = FileChange(awaited.text, awaited.event, event.ts, edits, purpose)
                self.size += 0 if event.agent else _EDIT_SIZE - 1
                self.has_built = True
                self._go_past_failure()
            elif action == "tasks" and not event.error:
                self.tasks[wording.first_number(event.body) or f"event {awaited.event}"] = awaited

    def _take_command(self, command: Quote, result: Event) -> None:
        if publishing.may_publish(command.text):
            published = len(self.commits) + len(self.pull_requests)
            for commit in publishing.commits_made(command, result):
                self._take_commit(commit, publishing.is_amending(command.text))
            if address := publishing.pull_request_opened(command.text, result):
                self.pull_requests.setdefault(address, Quote(address, result.id))
            if len(self.commits) + len(self.pull_requests) > published:
                self.has_built = True
                if self.prompt != self.purpose:
                    self.size /= 2  # a bare "commit this" takes many calls, and adds little to the work
        if result.agent or not (
            (result.error or (self.failure and self.failure.is_open)) and working_commands(command.text)
        ):
            return
        if is_failure(result):
            output = shorten(excerpt(result.body), _OUTPUT_CHARS)
            self.failure = Failure(shorten(command.text, _LINE_CHARS), output, result.id, is_open=True)
        elif not result.error:
            self._go_past_failure()

    def _go_past_failure(self) -> None:
        """A command passes under too many other spellings to say that it never did."""
        self.failure = self.failure and self.failure._replace(is_open=False)

    def _take_commit(self, commit: Commit, is_amending: bool) -> None:
        if is_amending and self.commits:
            commit = commit._replace(subject=commit.subject or self.commits[-1].subject)
            self.commits.pop()
        self.commits.append(commit)

    def digest(self, ctx: Context, harness: str | None) -> Digest:
        ended = Progress(self.session)
        vars(ended).update(vars(self), titles=dict(self.titles))
        ended._end_turn()
        files = in_project(ctx, self.folders, list(self.files.values()))
        began = ended.outcome_of.event if ended.outcome_of else 0
        is_request = self.request and began <= self.request.event
        return Digest(
            session=self.session,
            harness=harness,
            title=titles.title(ended.titles, self.request, self.commits, files),
            first=self.first,
            last=self.last,
            events=self.events,
            prompts=self.prompts,
            folder=self.folders[0] if self.folders else None,
            branches=self.branches,
            request=self.request,
            follow_ups=self.follow_ups,
            files=files,
            commits=self.commits,
            pull_requests=list(self.pull_requests.values()),
            open_tasks=sorted(self.tasks.values(), key=lambda task: task.event),
            failure=self.failure,
            outcome=ended.outcome,
            outcome_of=None if is_request else ended.outcome_of,
            closing=ended.closing,
            unanswered=None if self.is_out_of_order else ended.prompt,
            is_scripted=bool(self.prompts) and not self.has_user,
        )


def _call_key(event: Event) -> str:
    return f"{event.agent or ''} {event.call or ''}"


def _task_text(task: dict[str, object]) -> str:
    text = (
        task.get("subject") or task.get("content") or task.get("step") or task.get("title") or task.get("description")
    )
    return shorten(text, _LINE_CHARS) if isinstance(text, str) else ""
