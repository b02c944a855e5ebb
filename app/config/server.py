"""The production server: granian, with workers that are forked from one loaded process.

So the code is loaded once, and the workers share its memory.
"""

import ctypes
import gc
import multiprocessing
import os
import platform
import threading
import time
from concurrent.futures import ProcessPoolExecutor

from django.core.handlers.wsgi import WSGIHandler
from django.core.management import call_command
from django.db import connection
from django.urls import get_resolver
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from granian.server.mp import WorkerProcess

from app.config.cleanup import start_cleanup_thread
from app.config.gateway import MAX_THREAD_COUNT, Gateway
from app.config.startup import hold_startup_lock, prepare_database
from app.search.loading import update_index

_INDEX_UPDATE_INTERVAL_S = 0.5
# From glibc's malloc.h.
_M_ARENA_MAX = -8


def load_application() -> WSGIHandler:
    """Prepare the database and the static files, and load all that the workers share."""
    # In a child process, whose exit frees the memory that loading the seed data needs.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), _watch_parent) as executor:
        preparation = executor.submit(_prepare_storage)
        get_resolver().check()
        preparation.result()
    handler = WSGIHandler()
    # A collection writes to every object that it traverses, which would unshare its page.
    gc.freeze()
    return handler


def run_server(handler: WSGIHandler, host: str, port: int, worker_count: int) -> None:
    """Serve `handler` until SIGINT or SIGTERM. This process must have no database connection."""

    def start_worker() -> Gateway:
        _watch_parent()
        gateway = Gateway(handler)
        # Not before the fork: reference counts would soon give each worker a copy, and waste one.
        with gateway.use_connection():
            update_index()
        # A full collection would traverse the whole index, and stall every request meanwhile.
        gc.freeze()
        threading.Thread(target=_update_index_periodically, args=[gateway], daemon=True).start()
        start_cleanup_thread()
        return gateway

    if platform.libc_ver()[0] == "glibc":
        # It would give each thread its own arena, and never shrink any of them.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    # granian has no option for this, and would load everything again in each worker.
    WorkerProcess._spawn_method = "fork"
    Granian(
        __name__,
        host,
        port,
        interface=Interfaces.WSGI,
        workers=worker_count,
        blocking_threads=MAX_THREAD_COUNT,
        backpressure=MAX_THREAD_COUNT,
        respawn_failed_workers=True,
        workers_kill_timeout=10,
        # At "warning" granian objects to the thread count, which the gateway needs.
        log_level=LogLevels.error,
    ).serve(target_loader=start_worker, wrap_loader=False)


def _prepare_storage() -> None:
    with hold_startup_lock():
        prepare_database()
        call_command("collectstatic", interactive=False, verbosity=0, ignore=["*.map"])
    connection.close()


def _update_index_periodically(gateway: Gateway) -> None:
    """Without this, the first search after many uploads would wait for all of their changes."""
    while True:
        time.sleep(_INDEX_UPDATE_INTERVAL_S)
        with gateway.use_connection():
            update_index()


def _watch_parent() -> None:
    """Exit when the parent process dies: an orphan would keep the port or the startup lock."""

    def exit_after_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=exit_after_parent, daemon=True).start()
