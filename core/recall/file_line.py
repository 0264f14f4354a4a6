"""The line on one file: the names in it that bear on the prompt, and where that is known from."""

from core.memory.context import Context
from core.recall.checkout import exists, names_standing
from core.recall.index import File
from core.recall.names import definitions_in
from core.store.queries import Events
from core.text.escaping import injectable
from core.text.toolcalls import describe_arguments
from core.text.words import content_terms, parts_of

_DEFINITIONS_READ, _MOST_NAMES = 30, 3


def line_on(ctx: Context, file: File, defined: list[str], held: list[str], prompt: str, terms: set[str]) -> str | None:
    """None if the file is gone. Each name is the prompt's or the agent's own, and must still be in the file."""
    written = [name for name in _written(ctx, file, terms) if name.lower() not in defined]
    defined, held = (_as_spelt(prompt, names) for names in (defined, held))
    if (standing := names_standing(ctx, file.path, [*defined, *written, *held])) is None:
        return None
    defined = [name for name in (*defined, *written) if name in standing][:_MOST_NAMES]
    held = [name for name in held if name in standing and name not in defined and name not in file.path][
        : _MOST_NAMES - len(defined)
    ]
    notes = [f"{verb} {', '.join(names)}" for verb, names in (("defines", defined), ("has", held)) if names]
    return _line(file, notes)


def line_on_hunt(ctx: Context, file: File, how_often: str, missed: str) -> str | None:
    """None if the file is gone. The wrong path is named only while it is still wrong."""
    if names_standing(ctx, file.path, []) is None:
        return None
    is_wrong = missed and not exists(ctx, missed)
    return _line(file, [how_often, f"there is no {missed}"] if is_wrong else [how_often])


def _line(file: File, notes: list[str]) -> str:
    return injectable(f"- {file.path} ({'; '.join([*notes, file.citation])})")


def _written(ctx: Context, file: File, terms: set[str]) -> list[str]:
    """What its last edit defined under a name that is mostly made of these terms."""
    call = Events(ctx.store, None).get(file.edit) if file.edit else None
    names = sorted(definitions_in(describe_arguments(call.input))) if call and not call.is_rewound else []
    parts = {name: content_terms(" ".join(parts_of(name))) for name in names[:_DEFINITIONS_READ]}
    return [name for name, own in parts.items() if len(own & terms) > max(1, len(own) / 2)]


def _as_spelt(prompt: str, names: list[str]) -> list[str]:
    places = ((prompt.lower().find(name), name) for name in names)
    return [spelt if (spelt := prompt[at : at + len(name)]).lower() == name else name for at, name in places]
