"""Drive models, and the aliases that merge them."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html

from app.admin.base import ModerationAdmin
from app.assessment.claims import compute_digest
from app.errors import InputError
from app.models import Alias, Drive
from app.queries.review import summarize_answer
from app.reports.report import MAX_NAME_CHARACTERS
from app.services import moderation


@admin.register(Drive)
class DriveAdmin(ModerationAdmin[Drive]):
    list_display = (
        *("model", "brand", "advanced_format", "confidence", "drive_count", "run_count"),
        "render_merge_link",
    )
    list_filter = ("disputed", "is_reviewed", "confidence")
    search_fields = ("model", "names")
    ordering = ("key",)
    fields = (*list_display, "names")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Drive]:
        return Drive.objects.defer("row", "document", "aggregate")

    @admin.display(description="merge")
    def render_merge_link(self, drive: Drive) -> str:
        url = reverse("admin:app_alias_add", query={"name": drive.model})
        return format_html('<a href="{}">Merge into…</a>', url)


class AliasForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME_CHARACTERS,
        help_text="A model to merge into the target, or a name that is not in the catalogue.",
    )
    target_name = forms.CharField(
        label="Target",
        max_length=MAX_NAME_CHARACTERS,
        help_text="The model to keep. The other name's URL will redirect to it.",
    )


@admin.register(Alias)
class AliasAdmin(ModerationAdmin[Alias]):
    list_display = search_fields = fields = ("name", "target_name")
    list_display_links = None
    ordering = ("key",)
    actions = ("remove",)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_moderate_permission(request)

    def add_view(
        self, request: HttpRequest, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Show what the alias would merge, and store it only after that preview."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = AliasForm(request.POST or None, initial={"name": request.GET.get("name")})
        context = {**self.admin_site.each_context(request), "title": "Add an alias", "form": form}
        if form.is_valid():
            name, target_name = form.cleaned_data["name"], form.cleaned_data["target_name"]
            # It differs if the names were edited after the preview.
            context["previewed"] = compute_digest(name, target_name)
            if "save" in request.POST and request.POST.get("previewed") == context["previewed"]:
                self.apply_decision(
                    request,
                    "name",
                    [name],
                    lambda moderator, _: moderation.add_alias(moderator, name, target_name),
                )
                return redirect("admin:app_alias_changelist")
            try:
                context["preview"] = preview = moderation.preview_alias(name, target_name)
            except InputError as error:
                form.add_error(None, error.message)
            else:
                context["rows"] = [
                    (label, drive, summarize_answer(drive, drive.facts.shingled))
                    for label, drive in zip(("Before", "Before", "After"), preview, strict=True)
                    if drive
                ]
        return render(request, "admin/add_alias.html", context, using="django")

    @admin.action(permissions=["moderate"], description="Remove: split the models again")
    def remove(self, request: HttpRequest, aliases: QuerySet[Alias]) -> None:
        keys = aliases.values_list("key", flat=True)
        self.apply_decision(request, "name", keys, moderation.remove_aliases)
