"""The memory that a team keeps without us: AGENTS.md, CLAUDE.md and their kin."""
