"""What has been offered already, so that no idea is offered twice and a rejected one does not return."""

from core.config import Home
from core.learning.entries import drafts, library
from core.learning.entries.entry import Entry
from core.learning.entries.relevance import resembles, says_the_same

REJECTED_TITLE = "Rejected draft: "
_OF_A_PROPOSAL = (f"{drafts.REJECTION_ID}graduate-", f"{drafts.REJECTION_ID}retire-")


class Known:
    def __init__(self, home: Home) -> None:
        self.entries = library.all_entries(home)
        self.waiting = [draft.entry for draft in drafts.pending(home) if not (draft.graduates or draft.retires)]
        # Refusing a skill or a retirement is no rejection of the entry's idea.
        self.rejected = [
            rejection.but(title=rejection.title.removeprefix(REJECTED_TITLE))
            for rejection in library.rejections(home)
            if rejection.id.startswith(drafts.REJECTION_ID) and not rejection.id.startswith(_OF_A_PROPOSAL)
        ]

    def has_seed(self, seed: str, project: str) -> bool:
        every = (*self.entries, *self.waiting, *self.rejected)
        return any(seed in entry.seeds and entry.project in ("", project) for entry in every)

    def covers(self, new: Entry) -> bool:
        """An entry in force is matched strictly: a draft that only resembles it may well reverse it."""

        def near(entries: list[Entry]) -> list[Entry]:
            return [entry for entry in entries if entry.project in ("", new.project) or not new.project]

        if any(says_the_same(new, entry) for entry in near(self.entries)):
            return True
        return any(resembles(new, entry) for entry in near(self.waiting + self.rejected))
