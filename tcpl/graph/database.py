"""The connection to Neo4j: the user's server if TCPL_NEO4J_URI names one, or else tcpl's own."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

import neo4j
from neo4j import exceptions

from tcpl.errors import TcplError, Unavailable
from tcpl.services.neo4j_server import Neo4jServer
from tcpl.settings import Settings

T = TypeVar("T")
Cypher = Callable[..., list[neo4j.Record]]  # (query, **parameters), with $catalog already set


class Database:
    def __init__(self, session: neo4j.Session) -> None:
        self.session = session

    def transaction(self, catalog: str, work: Callable[[Cypher], T]) -> T:
        """All of the work or none. The driver may call `work` again after a passing fault."""
        return self.session.execute_write(
            lambda tx: work(lambda query, **parameters: list(tx.run(query, parameters, catalog=catalog)))
        )

    def statements(self, catalog: str) -> Cypher:
        """Each query in a transaction of its own."""
        return lambda query, **parameters: self.transaction(catalog, lambda cypher: cypher(query, **parameters))


@contextmanager
def connect(settings: Settings) -> Iterator[Database]:
    with ExitStack() as stack:
        if settings.neo4j_uri:
            uri, name = settings.neo4j_uri, settings.neo4j_database
            login = (
                (settings.neo4j_user, settings.neo4j_password.get_secret_value()) if settings.neo4j_password else None
            )
            where_to_look = "TCPL_NEO4J_USER and TCPL_NEO4J_PASSWORD"
        else:
            server = Neo4jServer(settings)
            stack.enter_context(server.held())
            server.wait()
            uri, name, login = server.uri, "neo4j", ("neo4j", server.password)
            where_to_look = f"that {server.password_file} holds the current password"
        stack.enter_context(_explained(uri, where_to_look))
        try:
            driver = neo4j.GraphDatabase.driver(
                uri, auth=login, connection_timeout=10, telemetry_disabled=True, notifications_min_severity="OFF"
            )
        except (ValueError, exceptions.ConfigurationError):
            raise TcplError(f"TCPL_NEO4J_URI is {uri!r}. It should look like bolt://localhost:7687.") from None
        stack.enter_context(driver)
        try:
            driver.verify_connectivity()  # fails at once, where a transaction would retry for half a minute
        except ValueError as error:  # a host name that does not resolve
            raise exceptions.ServiceUnavailable from error
        session = stack.enter_context(driver.session(database=name))
        session.run("RETURN 1").consume()
        yield Database(session)


@contextmanager
def _explained(uri: str, where_to_look: str) -> Iterator[None]:
    try:
        yield
    except exceptions.AuthError:
        raise TcplError(f"Neo4j at {uri} refused the login. Check {where_to_look}.") from None
    except (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.ConnectionAcquisitionTimeoutError):
        raise Unavailable(f"Cannot reach Neo4j at {uri}. Check that it is running, and TCPL_NEO4J_URI.") from None
    except exceptions.Neo4jError as error:
        raise (Unavailable if error.is_retryable() else TcplError)(f"Neo4j answered: {error.message}") from None
