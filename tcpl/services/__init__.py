"""The Neo4j and Prefect servers that tcpl runs for itself."""
