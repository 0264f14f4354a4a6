"""What the model is told about its memory, on every card."""

CLOSING_TAG = "</thread_memory>"
CONTRACT = """\
- For anything said or done earlier, call query_session_memory; do not guess, or open Thread's databases.
- Call record_decision when a decision is settled. When the user states a standing preference, or corrects you in a \
way that will matter again, call it with preference: true.
- At wrap-up, tell the user which goals are still open.
- If a message holds only this card, answer in one line."""
