"""The user's standing words: what they keep saying, or had to correct, quoted to later sessions."""
