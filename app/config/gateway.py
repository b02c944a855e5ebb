"""A WSGI wrapper that keeps slow clients from blocking the server.

granian reads a request body on the application's thread, with no timeout. So the server runs many
threads, and a request takes one of a few database connections only once its body is complete. It
releases the connection while the client reads the response.
"""

import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from queue import Empty, SimpleQueue
from typing import Any, Self
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.handlers.wsgi import WSGIHandler
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper

MAX_THREAD_COUNT = 1024
CONNECTION_COUNT = 4
_TIMEOUT_BODY = b'{"code": "request_timeout", "message": "The request body arrived too slowly."}'


class Gateway:
    """Run `handler` for at most CONNECTION_COUNT requests at a time."""

    def __init__(self, handler: WSGIHandler) -> None:
        self._handler = handler
        self._idle_connections: SimpleQueue[BaseDatabaseWrapper] = SimpleQueue()
        for _ in range(CONNECTION_COUNT):
            connection = connections.create_connection(DEFAULT_DB_ALIAS)
            connection.inc_thread_sharing()
            self._idle_connections.put(connection)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A larger body is left unread: the middleware rejects it by its Content-Length.
        length = int(environ.get("CONTENT_LENGTH") or 0)
        if 0 < length <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            try:
                environ["wsgi.input"] = io.BytesIO(_read_body(environ["wsgi.input"], length))
            except Empty:
                headers = [("Content-Type", "application/json"), ("Connection", "close")]
                start_response("408 Request Timeout", headers)
                return [_TIMEOUT_BODY]
        with self.use_connection():
            response: Any = self._handler(environ, start_response)
            if response.streaming:
                return _Stream(response, self.use_connection)
            with closing(response):
                return [response.content]  # granian sends a list in one call.

    @contextmanager
    def use_connection(self) -> Iterator[None]:
        """Wait for an idle database connection, and make it this thread's default."""
        connection = connections[DEFAULT_DB_ALIAS] = self._idle_connections.get()
        try:
            yield
        finally:
            self._idle_connections.put(connection)


def _read_body(stream: Any, length: int) -> bytes:
    """Return `length` bytes of granian's `stream`, or raise Empty after the body timeout."""
    result: SimpleQueue[bytes] = SimpleQueue()
    # read() cannot be interrupted, and would keep the socket open. This form can be cancelled.
    cancel = stream._read_cb(length, result.put)
    try:
        return result.get(timeout=settings.BODY_TIMEOUT_S)
    except Empty:
        cancel()
        raise


class _Stream:
    """A streamed response that has a database connection only while it produces a chunk.

    So no cursor or transaction may stay open between two chunks.
    """

    def __init__(
        self, response: Any, use_connection: Callable[[], AbstractContextManager[None]]
    ) -> None:
        self._response = response
        self._chunks: Iterator[bytes] = iter(response)
        self._use_connection = use_connection

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> bytes:
        with self._use_connection():
            return next(self._chunks)

    def close(self) -> None:
        with self._use_connection():
            self._response.close()
