"""The memory that a team keeps without us: AGENTS.md and its kin."""
