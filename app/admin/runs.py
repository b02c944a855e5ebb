"""The list of all runs, and the moderation queue."""

import json
from typing import Any, ClassVar, cast

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html, format_html_join

from app.admin.base import ModerationAdmin, render_search_link
from app.admin.filters import KeyFirstSeenFilter, NetworkFilter, ReceivedFilter
from app.assessment.runs import RunFeatures
from app.models import QueuedRun, Run, RunQuerySet, RunState, Submitter, TrustLevel
from app.queries.documents import get_drive_document, get_run_notice
from app.queries.review import preview_run
from app.services import moderation

_RUN_ACTIONS = ("approve", "hide", "dismiss", "confirm")
_FLOOD_FILTERS = (ReceivedFilter, KeyFirstSeenFilter, NetworkFilter)
_DETAIL_FIELDS = (
    *("format_reason", "format_result", "render_current_answer", "render_answer_change"),
    *("name", "firmware"),
    *("render_page_link", "source", "received_at", "render_key_link", "render_network_link"),
    *("state", "disputed", "reviewed", "approved", "confirmed", "verdict", "render_payload"),
)


def _select_submitters(runs: QuerySet[Run]) -> QuerySet[Submitter]:
    return Submitter.objects.filter(key__in=runs.values("submitter")).order_by("key")


@admin.register(Run)
class RunAdmin(ModerationAdmin[Run]):
    list_display = (
        *("format_id", "name", "firmware", "format_result", "format_reason"),
        *("received_at", "render_key_link", "render_network_link"),
    )
    list_filter: ClassVar[tuple[Any, ...]] = (
        *_FLOOD_FILTERS,
        "state",
        "disputed",
        "approved",
        "confirmed",
    )
    time_field = "received_at"
    search_fields = ("id__startswith", "submitter__key__startswith", "network__exact", "name")
    search_help_text = "A drive's name, a run's id, a key or a network's id."
    ordering = ("-sequence",)
    actions = (*_RUN_ACTIONS, "trust_keys", "block_keys")

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).select_related("submitter").defer("payload")

    def has_moderate_keys_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("app.change_submitter")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> tuple[str, ...]:
        can_moderate = self.has_moderate_permission(request)
        return ("render_action_buttons", *_DETAIL_FIELDS) if can_moderate else _DETAIL_FIELDS

    @admin.display(description="run")
    def format_id(self, run: Run) -> str:
        return run.id[:8]

    @admin.display(description="result")
    def format_result(self, run: Run) -> str:
        """Return the run's verdict and the sector sizes that the drive reported."""
        parts = [f"penalty at {run.unit_bytes}" if run.unit_bytes else run.outcome]
        identity = RunFeatures.from_json(run.features).identity if run.features else None
        if identity and identity.logical_sector_bytes:
            physical_bytes = identity.physical_sector_bytes or "?"
            parts.append(f"reports {identity.logical_sector_bytes}/{physical_bytes}")
        return "; ".join(filter(None, parts)).replace("_", " ").capitalize()

    @admin.display(description="reason")
    def format_reason(self, run: Run) -> str | None:
        """Return why the run does not count or awaits review."""
        if run.submitter and run.submitter.trust_level == TrustLevel.BLOCKED:
            return "Its key is blocked."
        if run.state == RunState.PENDING:
            return f"An unsigned {run.source} file from the web. {run.quarantine_reason or ''}"
        if run.state == RunState.ACCEPTED and run.review_reason:
            status = "Dismissed" if run.is_dismissed else "Disputed" if run.disputed else "Counted"
            return f"{status}. {run.review_reason}"
        return get_run_notice(run)

    @admin.display(description="answer")
    def render_answer_change(self, run: Run) -> str | None:
        if (change := preview_run(run)) is None:
            return None
        rows = [("Without it", change.without_run), ("If approved", change.if_approved)]
        if change.if_confirmed != change.if_approved:
            rows.append(("If confirmed", change.if_confirmed))
        lines = format_html_join("", "<br><b>{}:</b> {}", rows)
        return format_html("{}{}", change.scope, lines)

    @admin.display(description="key")
    def render_key_link(self, run: Run) -> str | None:
        return run.submitter_id and render_search_link("submitter", run.submitter_id)

    @admin.display(description="network")
    def render_network_link(self, run: Run) -> str | None:
        return render_search_link("run", run.network) if run.network else None

    @admin.display(description="current answer")
    def render_current_answer(self, run: Run) -> str:
        drive = get_drive_document(run.drive_key) if run.drive_key else None
        if drive is None:
            return "None: the model is not in the catalogue."
        url, advice = reverse("drive", args=[drive.model]), drive.advice
        return format_html('<a href="{}">{}</a> {}', url, advice.sentence, advice.certainty)

    @admin.display(description="page")
    def render_page_link(self, run: Run) -> str | None:
        if not Run.objects.public().filter(id=run.id).exists():
            return None
        return format_html('<a href="{}">On the site</a>', reverse("run", args=[run.id]))

    @admin.display(description="payload")
    def render_payload(self, run: Run) -> str:
        document = json.loads(bytes(run.payload))
        return format_html("<pre>{}</pre>", json.dumps(document, indent=1, ensure_ascii=False))

    @admin.display(description="actions")
    def render_action_buttons(self, run: Run) -> str:
        """Return buttons that post the list page's actions with only `run` selected."""
        url = reverse(f"admin:app_{self.opts.model_name}_changelist")
        buttons = format_html_join(
            " ",
            '<button class="button" formaction="{}" name="action" value="{}" title="{}">{}'
            "</button>",
            (
                (url, name, getattr(self, name).short_description, name.capitalize())
                for name in _RUN_ACTIONS
            ),
        )
        template = '<input type="hidden" name="_selected_action" value="{}">{}'
        return format_html(template, run.sequence, buttons)

    @admin.action(
        permissions=["moderate"], description="Approve: count it, even if an answer changes"
    )
    def approve(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self._moderate_runs(request, "approve", runs)

    @admin.action(permissions=["moderate"], description="Hide: remove from pages and answers")
    def hide(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self._moderate_runs(request, "hide", runs)

    @admin.action(
        permissions=["moderate"], description="Dismiss: keep the answer, and close the dispute"
    )
    def dismiss(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self._moderate_runs(request, "dismiss", runs)

    @admin.action(
        permissions=["moderate"], description="Confirm: approve, and override other evidence"
    )
    def confirm(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self._moderate_runs(request, "confirm", runs)

    @admin.action(permissions=["moderate_keys"], description="Trust the keys that signed them")
    def trust_keys(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self.moderate_keys(request, "trust", _select_submitters(runs))

    @admin.action(permissions=["moderate_keys"], description="Block the keys that signed them")
    def block_keys(self, request: HttpRequest, runs: QuerySet[Run]) -> None:
        self.moderate_keys(request, "block", _select_submitters(runs))

    def _moderate_runs(
        self, request: HttpRequest, action: moderation.RunAction, runs: QuerySet[Run]
    ) -> None:
        self.apply_decision(
            request,
            "run",
            runs.values_list("id", flat=True),
            lambda moderator, run_ids: moderation.moderate_runs(moderator, action, run_ids),
        )


@admin.register(QueuedRun)
class QueueAdmin(RunAdmin):
    list_display = (
        *("format_id", "name", "firmware", "format_result", "format_reason"),
        *("render_answer_change", "render_key_link", "render_network_link"),
    )
    list_filter = (*_FLOOD_FILTERS, "state", "disputed", "source")
    # Each row assesses its model three times.
    list_per_page = 50

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return cast("RunQuerySet", super().get_queryset(request)).queued()
