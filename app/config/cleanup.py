"""Delete expired rows periodically, so that retention limits hold without traffic or cron."""

import logging
import threading
import time

from django.core.management import call_command
from django.db import Error, connection

from app.ratelimit.rates import delete_expired_usage
from app.services import delete_expired_records

logger = logging.getLogger(__name__)
INTERVAL_S = 3600


def delete_expired_rows() -> None:
    delete_expired_records()
    delete_expired_usage()
    call_command("clearsessions")


def _run_cleanup_loop() -> None:
    while True:
        try:
            delete_expired_rows()
        except Error as error:
            logger.warning("Cleanup failed, and will be retried: %s", error)
        connection.close()
        time.sleep(INTERVAL_S)


def start_cleanup_thread() -> None:
    threading.Thread(target=_run_cleanup_loop, name="cleanup", daemon=True).start()
