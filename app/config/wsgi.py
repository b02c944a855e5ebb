"""The WSGI application."""

import os

from django.core.wsgi import get_wsgi_application

lazy from app.config.cleanup import start_cleanup_thread  # Its models need django.setup().

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "app.config.settings")
application = get_wsgi_application()
start_cleanup_thread()
