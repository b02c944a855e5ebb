"""Django's createsuperuser, made to work before the first `serve`."""

from typing import Any

from django.contrib.auth.management.commands import createsuperuser

from app.config.startup import hold_startup_lock, prepare_database


class Command(createsuperuser.Command):
    def execute(self, *args: Any, **options: Any) -> Any:
        with hold_startup_lock():
            prepare_database()
        return super().execute(*args, **options)
