"""The baseline: a Django view that does nothing, with no middleware."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import HttpResponse
from django.urls import path

settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"], USE_I18N=False)
urlpatterns = [path("", lambda request: HttpResponse())]
application = get_wsgi_application()
