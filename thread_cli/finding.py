"""Search and navigation."""
