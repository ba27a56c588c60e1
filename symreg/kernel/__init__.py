"""The only code that can prove a claim. It neither parses, searches nor prints."""
