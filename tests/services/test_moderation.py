"""Moderating through the admin's own pages."""

import re
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group, Permission
from django.utils import timezone
from django.utils.html import escape

from app import models, services
from app.errors import InputError
from app.queries.documents import get_drive_document, get_run_document
from app.services import moderation
from tests.factories import (
    get_key_id,
    make_identity_report,
    make_no_penalty_report,
    make_report,
    make_withdrawal,
    upload_report,
)
from tests.paths import ROOT

pytestmark = pytest.mark.usefixtures("verify_aggregates")

DRIVE_KEY = "WD30TEST"
SMARTCTL = (ROOT / "tests/data/samples/smartctl-ata.txt").read_bytes()


@pytest.fixture
def post_action(admin_client):
    def post_action(page, action, *selected):
        form = {"action": action, "_selected_action": selected}
        return admin_client.post(f"/admin/app/{page}/", form, follow=True).text

    return post_action


def get_sequence(result):
    return models.Run.objects.get(id=result.id).sequence


def get_last_action_id():
    return models.ModerationAction.objects.latest("id").id


def load_documents():
    return list(models.Drive.objects.order_by("key").values_list("document", flat=True))


@pytest.fixture
def runs():
    """An established answer, a run that disputes it, and an implausible one."""
    supporters = [upload_report(make_report(), number) for number in range(3)]
    return {
        "supporter": supporters[0],
        "agreeing": upload_report(make_identity_report(), 0),
        "disputed": upload_report(make_no_penalty_report(), "dissenter"),
        "quarantined": upload_report(make_report(tps=400_000), "careless"),
    }


@pytest.mark.parametrize(
    ("action", "subject", "field", "expected"),
    [
        pytest.param(
            "approve", "quarantined", "submitter_count", 4, id="approve counts a quarantined run"
        ),
        pytest.param("hide", "disputed", "disputed", False, id="hide ends a dispute"),
        pytest.param("hide", "supporter", "confidence", "unconfirmed", id="hide removes support"),
        pytest.param("dismiss", "disputed", "disputed", False, id="dismiss ends a dispute"),
        pytest.param("confirm", "disputed", "advanced_format", False, id="confirm sets the answer"),
        pytest.param("block_keys", "supporter", "submitter_count", 2, id="block excludes its runs"),
    ],
)
def test_run_action_is_logged_and_can_be_undone(
    post_action, runs, action, subject, field, expected
):
    before, queue = load_documents(), set(models.Run.objects.queued())

    post_action("run", action, get_sequence(runs[subject]))

    assert getattr(get_drive_document(DRIVE_KEY), field) == expected
    assert not models.Run.objects.queued().filter(id=runs[subject].id).exists()
    assert models.ModerationAction.objects.get().moderator == "admin"
    assert services.rebuild_all_drives(check=True) == []

    post_action("moderationaction", "undo", get_last_action_id())

    assert (load_documents(), set(models.Run.objects.queued())) == (before, queue)
    assert models.ModerationAction.objects.count() == 2


def test_queue_shows_reason_for_each_run(admin_client, runs):
    services.import_file(SMARTCTL, "a network")

    page = admin_client.get("/admin/app/queuedrun/").text

    assert runs["agreeing"].id[:8] not in page
    for reason in ("faster than a hard drive", "contradicts other", "unsigned smartctl file"):
        assert reason in page


def test_run_page_shows_current_answer_and_action_buttons(admin_client, runs):
    sequence = get_sequence(runs["disputed"])
    page = admin_client.get(f"/admin/app/queuedrun/{sequence}/change/").text
    assert "No penalty; reports 512/512" in page
    assert escape(get_drive_document(DRIVE_KEY).advice.sentence) in page
    [url] = re.findall(r'formaction="([^"]+)" name="action" value="hide"', page)

    admin_client.post(url, {"action": "hide", "_selected_action": sequence})

    assert get_run_document(runs["disputed"].id) is None


def test_admin_pages_render_and_escape_names(admin_client):
    result = upload_report(make_report("<i>Fancy</i> 9000"))
    upload_report()
    moderation.moderate_runs("someone", "approve", [result.id])
    moderation.moderate_keys("someone", "trust", [get_key_id()])
    moderation.add_alias("someone", "<i>Plain</i> 1", DRIVE_KEY)
    pages = [
        f"{name}/{query}"
        for name in ("run", "queuedrun", "submitter", "drive", "alias", "moderationaction")
        for query in ("", "?q=Fancy")
    ]
    pages += [f"run/{get_sequence(result)}/change/", f"submitter/{get_key_id()}/change/"]
    pages += [
        f"drive/{DRIVE_KEY}/change/",
        f"moderationaction/{get_last_action_id()}/change/",
        "alias/add/",
    ]

    for page in pages:
        response = admin_client.get(f"/admin/app/{page}")
        assert (page, response.status_code, "<i>" in response.text) == (page, 200, False)


def test_trusted_key_establishes_answer(post_action):
    upload_report()

    post_action("submitter", "trust", get_key_id())

    assert get_drive_document(DRIVE_KEY).confidence == "established"
    assert upload_report(make_report(unit_bytes=None), "dissenter").disputed
    upload_report(make_report("ST3000XX001"))
    assert get_drive_document("ST3000XX001").confidence == "established"


def test_blocked_key_hides_runs_and_stays_blocked_after_withdrawal(post_action):
    result = upload_report()

    post_action("submitter", "block", get_key_id())

    assert get_run_document(result.id) is get_drive_document(DRIVE_KEY) is None
    services.withdraw_run(make_withdrawal(result.id))
    with pytest.raises(InputError, match="blocked"):
        upload_report()
    post_action("submitter", "reset", get_key_id())
    assert upload_report().created


def test_hidden_run_stays_hidden_on_reupload(post_action):
    document = make_report()
    result = upload_report(document)
    post_action("run", "hide", get_sequence(result))

    assert upload_report(document).state == "hidden"
    assert get_run_document(result.id) is get_drive_document(DRIVE_KEY) is None


def test_approved_import_creates_drive(post_action):
    [result] = services.import_file(SMARTCTL, "a network")
    assert not models.Drive.objects.exists()

    post_action("queuedrun", "approve", models.Run.objects.get().sequence)

    assert models.Drive.objects.get().model == result.answer.model


def test_merge_combines_evidence_and_can_be_undone(admin_client, post_action):
    upload_report(make_report(), "one")
    for number in range(2):
        upload_report(make_report("Reseller X3000"), number)

    form = {"name": "Reseller X3000", "target_name": DRIVE_KEY}
    preview = admin_client.post("/admin/app/alias/add/", form).text
    assert models.Drive.objects.count() == 2
    [previewed] = re.findall(r'name="previewed" value="(\w+)"', preview)

    admin_client.post("/admin/app/alias/add/", form | {"previewed": previewed, "save": ""})

    drive = get_drive_document(DRIVE_KEY)
    assert (drive.model, drive.aliases, drive.submitter_count) == (
        DRIVE_KEY,
        ("Reseller X3000",),
        3,
    )
    assert models.Drive.objects.count() == 1
    assert upload_report(make_report("Reseller X3000"), "later").model == DRIVE_KEY
    assert services.rebuild_all_drives(check=True) == []

    post_action("moderationaction", "undo", get_last_action_id())

    assert dict(models.Drive.objects.values_list("model", "run_count")) == {
        DRIVE_KEY: 1,
        "Reseller X3000": 3,
    }


def test_alias_chain_resolves_and_splits(client):
    for model in ("ST1000XX001", "ST1000XX002", "ST1000XX003"):
        upload_report(make_report(model))
    moderation.add_alias("someone", "ST1000XX001", "ST1000XX002")
    moderation.add_alias("someone", "ST1000XX002", "ST1000XX003")
    assert upload_report(make_report("ST1000XX001")).model == "ST1000XX003"
    assert client.get("/drives/ST1000XX001").url == "/drives/ST1000XX003"

    moderation.remove_aliases("someone", ["ST1000XX002"])

    assert dict(models.Drive.objects.values_list("model", "run_count")) == {
        "ST1000XX002": 3,
        "ST1000XX003": 1,
    }


def test_undo_rejects_alias_cycle():
    upload_report(make_report("ST1000XX001"))
    upload_report(make_report("ST1000XX002"))
    moderation.add_alias("someone", "ST1000XX001", "ST1000XX002")
    moderation.remove_aliases("someone", ["ST1000XX001"])
    removal = models.ModerationAction.objects.latest("id")
    moderation.add_alias("someone", "ST1000XX002", "ST1000XX001")

    with pytest.raises(InputError, match="form a cycle"):
        moderation.undo_actions("someone", [removal])


@pytest.mark.parametrize(
    ("name", "target", "reason"),
    [
        pytest.param("Anything 1", "Nothing 2", "no model of the target", id="an unknown target"),
        pytest.param("WDC WD30TEST-11A0", DRIVE_KEY, "another model", id="the same model"),
    ],
)
def test_invalid_alias_is_rejected_with_reason(admin_client, name, target, reason):
    upload_report()

    response = admin_client.post("/admin/app/alias/add/", {"name": name, "target_name": target})

    assert reason in response.text
    assert not models.Alias.objects.exists()


def test_undo_rejects_superseded_action(post_action, runs):
    post_action("run", "approve", get_sequence(runs["quarantined"]))
    approval = get_last_action_id()
    post_action("run", "hide", get_sequence(runs["quarantined"]))

    assert "has since changed" in post_action("moderationaction", "undo", approval)
    assert get_run_document(runs["quarantined"].id) is None


def test_view_permission_does_not_allow_actions(client, django_user_model):
    result = upload_report()
    viewer = django_user_model.objects.create_user("viewer", is_staff=True)
    viewer.user_permissions.add(Permission.objects.get(codename="view_run"))
    client.force_login(viewer)

    client.post("/admin/app/run/", {"action": "hide", "_selected_action": get_sequence(result)})

    assert get_run_document(result.id)


def test_queue_permission_does_not_allow_trusting_keys(client, django_user_model):
    result = upload_report()
    user = django_user_model.objects.create_user("reviewer", is_staff=True)
    user.user_permissions.add(Permission.objects.get(codename="change_queuedrun"))
    client.force_login(user)

    form = {"action": "trust_keys", "_selected_action": get_sequence(result)}
    client.post("/admin/app/queuedrun/", form)

    assert models.Submitter.objects.get().trust_level == models.TrustLevel.DEFAULT


def test_message_counts_the_rows_that_changed(post_action, runs):
    disputed, quarantined = (get_sequence(runs[name]) for name in ("disputed", "quarantined"))

    assert "Changed 1 of 1 run." in post_action("run", "hide", disputed)
    assert "Nothing changed: 1 run had that state" in post_action("run", "hide", disputed)
    assert "Changed 1 of 2 runs." in post_action("run", "hide", disputed, quarantined)


def test_filters_select_by_time_first_seen_and_network(admin_client):
    old, new = (upload_report(make_report(), signer) for signer in ("old", "new"))
    yesterday = timezone.now() - timedelta(hours=30)
    models.Run.objects.filter(id=old.id).update(received_at=yesterday)
    services.rebuild_all_drives()
    models.Submitter.objects.filter(key=get_key_id("old")).update(first_seen_at=yesterday)
    network = models.Run.objects.get(id=new.id).network

    def list_rows(page):
        return [
            str(row) for row in admin_client.get(f"/admin/app/{page}").context["cl"].result_list
        ]

    for query in ("received=day", "first_seen=hour", f"networks={network}"):
        assert list_rows(f"run/?{query}") == [new.id]
    for query in ("first_seen=day", f"networks={network}"):
        assert list_rows(f"submitter/?{query}") == [get_key_id("new")[:16]]


def test_alias_is_not_saved_if_edited_after_its_preview(admin_client):
    upload_report()
    form = {"name": "Reseller X3000", "target_name": DRIVE_KEY}
    preview = admin_client.post("/admin/app/alias/add/", form).text
    [previewed] = re.findall(r'name="previewed" value="(\w+)"', preview)

    admin_client.post(
        "/admin/app/alias/add/", form | {"name": "Other 1", "previewed": previewed, "save": ""}
    )

    assert not models.Alias.objects.exists()


def test_moderators_group_covers_every_moderation_page_and_no_account(db):
    import_module("app.migrations.0007_create_moderators_group").create_group(apps, None)

    codenames = Group.objects.get(name="Moderators").permissions.values_list("codename", flat=True)

    pages = filter(admin.site.is_registered, apps.get_app_config("app").get_models())
    names = [model._meta.model_name for model in pages]
    assert set(codenames) == {f"{action}_{name}" for name in names for action in ("view", "change")}
