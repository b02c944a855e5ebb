"""The moderation log."""

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

from app.admin.base import ModerationAdmin, render_search_link
from app.models import Alias, ModerationAction, Run, SubjectType
from app.naming import parse_name
from app.services import moderation

_MAX_DRIVE_NAMES = 3


@admin.register(ModerationAction)
class LogAdmin(ModerationAdmin[ModerationAction]):
    list_display = fields = (
        *("created_at", "decision_id", "moderator", "action"),
        *("render_subject", "format_drives", "format_change"),
    )
    list_filter = ("action", "moderator")
    search_fields = ("subject__startswith",)
    search_help_text = "A drive's name, a run's id or a key."
    ordering = ("-id",)
    actions = ("undo", "undo_decisions")

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[ModerationAction], search_term: str
    ) -> tuple[QuerySet[ModerationAction], bool]:
        # Names are read from the runs, so that the log keeps no text of a withdrawn one.
        if not (text := search_term.strip()):
            return queryset, False
        drive_key = parse_name(text).key
        runs = Run.objects.filter(Q(name__icontains=text) | Q(drive_key=drive_key))
        matches = (
            Q(subject__startswith=text)
            | Q(subject=drive_key)
            | Q(subject__in=runs.values("id"))
            | Q(subject__in=runs.values("submitter"))
            | Q(subject__in=Alias.objects.filter(drive_key=drive_key).values("key"))
            | Q(before__model__icontains=text)
            | Q(after__model__icontains=text)
            | Q(before__target_key=drive_key)
            | Q(after__target_key=drive_key)
        )
        return queryset.filter(matches), False

    @admin.display(description="subject")
    def render_subject(self, entry: ModerationAction) -> str:
        if entry.subject_type in (SubjectType.ALIAS, SubjectType.FACT):
            return entry.subject_type
        model_name = "run" if entry.subject_type == SubjectType.RUN else "submitter"
        text = f"{entry.subject_type} {entry.subject[:8]}"
        return render_search_link(model_name, entry.subject, text)

    @admin.display(description="drives")
    def format_drives(self, entry: ModerationAction) -> str:
        if entry.subject_type == SubjectType.ALIAS:
            return str((entry.after or entry.before or {})["name"])
        if entry.subject_type == SubjectType.FACT:
            return str((entry.after or entry.before or {})["model"])
        runs = moderation.select_affected_runs(entry.subject_type, entry.subject)
        names = runs.exclude(name=None).order_by("name").values_list("name", flat=True).distinct()
        first_names = [str(name) for name in names[: _MAX_DRIVE_NAMES + 1]]
        suffix = ", …" if len(first_names) > _MAX_DRIVE_NAMES else ""
        return ", ".join(first_names[:_MAX_DRIVE_NAMES]) + suffix

    @admin.display(description="change")
    def format_change(self, entry: ModerationAction) -> str:
        before, after = entry.before or {}, entry.after or {}
        if entry.subject_type == SubjectType.ALIAS:
            return f"{before.get('target_name', 'itself')} → {after.get('target_name', 'itself')}"
        if entry.subject_type == SubjectType.FACT:
            old, new = (
                (values["value"] + " (retracted)" * values["is_retraction"]) if values else "none"
                for values in (before, after)
            )
            return f"{(after or before)['attribute']} correction: {old} → {new}"
        changed_columns = (name for name in sorted(after) if before[name] != after[name])
        return "; ".join(f"{name}: {before[name]} → {after[name]}" for name in changed_columns)

    @admin.action(permissions=["moderate"], description="Undo these rows")
    def undo(self, request: HttpRequest, entries: QuerySet[ModerationAction]) -> None:
        self.apply_decision(request, "row", entries, moderation.undo_actions)

    @admin.action(permissions=["moderate"], description="Undo every row of these decisions")
    def undo_decisions(self, request: HttpRequest, entries: QuerySet[ModerationAction]) -> None:
        decision_ids = entries.values("decision_id")
        self.undo(request, ModerationAction.objects.filter(decision_id__in=decision_ids))
