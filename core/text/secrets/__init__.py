MASK = "[masked]"
Span = tuple[int, int]
