"""What the model is told about its memory, on every card and as the `thread` skill."""

SKILL_DESCRIPTION = (
    "How to use Thread's memory: look up earlier sessions, and record decisions. Use when past work matters."
)

CONTRACT = """\
- For anything said or done earlier, call query_session_memory. Do not guess, and do not open Thread's databases.
- When a decision is settled, call record_decision with the decision alone, and supersedes_id if it replaces one.
- At wrap-up, tell the user which goals are still open; closing words such as "done for today" keep them as todos.
- If a message holds nothing but this card, answer in one line."""
