"""Sourced facts, and the form with which a moderator adds or corrects one."""

from typing import Any, get_args

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from app.admin.base import ModerationAdmin
from app.errors import InputError
from app.evidence.sourced_facts import FactAttribute
from app.models import SourcedFact
from app.services import moderation
from app.services.sourced_facts import VALUE_FORMATS, build_correction


class FactForm(forms.Form):
    model = forms.CharField(help_text="A model that is not in the catalogue gets a page.")
    attribute = forms.ChoiceField(
        choices=[(name, name.replace("_", " ")) for name in get_args(FactAttribute)]
    )
    value = forms.CharField(
        required=False,
        help_text=" ".join(
            f"{name.replace('_', ' ').capitalize()}: {value_format.description}."
            for name, value_format in VALUE_FORMATS.items()
        ),
        widget=forms.TextInput({"size": 80}),
    )
    firmware = forms.CharField(
        required=False, help_text="For an advisory: the affected version, or empty for all."
    )
    source = forms.CharField(
        help_text="The URL of the document that states it. The drive's page links to it.",
        widget=forms.TextInput({"size": 80}),
    )
    is_retraction = forms.BooleanField(
        label="Retract",
        required=False,
        help_text="Remove the existing fact, and state no other value.",
    )

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            try:
                self.correction = build_correction(**self.cleaned_data)
            except InputError as error:
                raise forms.ValidationError(error.message) from None
        return self.cleaned_data


@admin.register(SourcedFact)
class FactAdmin(ModerationAdmin[SourcedFact]):
    list_display = (
        *("model", "attribute", "value", "firmware", "source", "is_correction", "is_retraction"),
        "render_correction_link",
    )
    list_display_links = None
    list_filter = ("is_correction", "attribute")
    search_fields = ("model", "value")
    ordering = ("-is_correction", "name_key", "attribute")
    actions = ("remove",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_moderate_permission(request)

    @admin.display(description="correct")
    def render_correction_link(self, fact: SourcedFact) -> str:
        query = {name: getattr(fact, name) for name in ("model", "attribute", "value", "firmware")}
        url = reverse("admin:app_sourcedfact_add", query=query)
        return format_html('<a href="{}">Correct…</a>', url)

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = FactForm(request.POST or None, initial=request.GET.dict())
        if form.is_valid():
            self.apply_decision(request, "fact", [form.correction], moderation.add_corrections)
            return redirect("admin:app_sourcedfact_changelist")
        context = self.admin_site.each_context(request)
        context |= {"title": "Add or correct a fact", "form": form}
        return render(request, "admin/add_fact.html", context, using="django")

    @admin.action(permissions=["moderate"], description="Remove these corrections")
    def remove(self, request: HttpRequest, facts: QuerySet[SourcedFact]) -> None:
        keys = facts.filter(is_correction=True).values_list("key", flat=True)
        self.apply_decision(request, "correction", keys, moderation.remove_corrections)
