"""The resource-concept graph: its records, and its way into and out of Neo4j."""
