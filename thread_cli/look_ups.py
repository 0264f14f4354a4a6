"""The commands that only read, and are asked for often enough to have a quick way in."""

LOOK_UPS = ("search", "grep", "ls", "show", "cat", "cd", "why", "report", "card", "projects")
