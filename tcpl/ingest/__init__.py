"""Reading a catalog: captions, documents and tables."""
