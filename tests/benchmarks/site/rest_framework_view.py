"""A peer: the lookup as plain Django REST framework would do it, on the site's own table."""

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import path

from app.config.settings import DATABASES

settings.configure(
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["127.0.0.1"],
    DATABASES=DATABASES,
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    INSTALLED_APPS=["app", "django.contrib.auth", "django.contrib.contenttypes"],
    REST_FRAMEWORK={"DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"]},
)
application = get_wsgi_application()


def build_routes():
    from rest_framework import generics, serializers

    from app.models import Drive

    class Row(serializers.ModelSerializer):
        class Meta:
            model = Drive
            fields = ("model", "document")

    view = generics.RetrieveAPIView.as_view(queryset=Drive.objects.all(), serializer_class=Row)
    return [path("drives/<str:pk>", view)]


urlpatterns = build_routes()
