"""The Prefect flow and its deployments. The only code that imports Prefect."""
