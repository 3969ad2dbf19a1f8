"""Finding concepts in a catalog's text, and where each is mentioned."""
