"""The base class and helpers of the moderation pages."""

from collections.abc import Callable, Collection, Iterable
from typing import Any

from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.urls import reverse
from django.utils.html import format_html

from app.assessment.formatting import format_count
from app.errors import InputError
from app.models import ModerationAction, Submitter
from app.services import moderation


def render_search_link(model_name: str, query: str, text: str = "") -> str:
    """Return a link to the admin list of `model_name`, searched for `query`."""
    url = reverse(f"admin:app_{model_name}_changelist", query={"q": query})
    return format_html('<a href="{}">{}</a>', url, text or query[:8])


class ModerationAdmin[M: Model](admin.ModelAdmin[M]):
    """Read-only rows that only actions can change. Actions need the model's change permission."""

    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_moderate_permission(self, request: HttpRequest) -> bool:
        return super().has_change_permission(request)

    def apply_decision[T](
        self,
        request: HttpRequest,
        noun: str,
        subjects: Iterable[T],
        apply: Callable[[str, Collection[T]], list[ModerationAction]],
    ) -> None:
        """Call `apply` with the moderator's name and `subjects`, and show what it changed."""
        selected = list(subjects)
        try:
            entries = apply(request.user.get_username(), selected)
        except InputError as error:
            self.message_user(request, error.message, messages.ERROR)
            return
        if not selected:
            text = f"Nothing changed: no selected {noun} is in this list any more."
            self.message_user(request, text, messages.WARNING)
        elif not entries:
            text = f"Nothing changed: {format_count(len(selected), noun)} had that state already."
            self.message_user(request, text, messages.WARNING)
        else:
            text = f"Changed {len(entries):,} of {format_count(len(selected), noun)}."
            self.message_user(request, _add_undo_button(request, text, entries[0]))

    def moderate_keys(
        self, request: HttpRequest, action: moderation.KeyAction, submitters: QuerySet[Submitter]
    ) -> None:
        self.apply_decision(
            request,
            "key",
            submitters.values_list("key", flat=True),
            lambda moderator, keys: moderation.moderate_keys(moderator, action, keys),
        )


def _add_undo_button(request: HttpRequest, text: str, entry: ModerationAction) -> str:
    """Return `text`, with a button that undoes the decision of `entry` if the user may do so."""
    if not request.user.has_perm("app.change_moderationaction"):
        return text
    return format_html(
        '<form method="post" action="{}">{} '
        '<input type="hidden" name="csrfmiddlewaretoken" value="{}">'
        '<input type="hidden" name="_selected_action" value="{}">'
        '<button class="button" name="action" value="undo_decisions">Undo</button></form>',
        reverse("admin:app_moderationaction_changelist"),
        text,
        get_token(request),
        entry.pk,
    )
