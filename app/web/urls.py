"""Page URLs. They are permanent, so templates hard-code them."""

from django.urls import path
from django.views.generic import RedirectView

from app.web import about, check, client_downloads, compare, drive, home, lists, rankings, runs

urlpatterns = [
    path("drives/<path:name>", drive.show_drive, name="drive"),
    path("", home.show_home, name="home"),
    *(
        path(listing.path, lists.show_drive_list, {"listing": listing}, name=listing.path)
        for listing in lists.LISTINGS
    ),
    path("rankings", rankings.show_rankings, name="rankings"),
    path("compare", compare.compare_drives, name="compare"),
    path("runs/<run_id>", runs.show_run, name="run"),
    path("runs", runs.show_run_list, name="runs"),
    path("check", check.check_report, name="check"),
    path("method", about.show_method, name="method"),
    path("contribute", about.show_contribute, name="contribute"),
    path(f"contribute/{client_downloads.DIRECTORY_NAME}.tar.gz", client_downloads.download_tarball),
    path("contribute/<str:file_name>", client_downloads.download_binary),
    path("data", about.show_data, name="data"),
    path("data/proposals", about.show_proposed_quirks, name="proposals"),
    path("privacy", about.show_privacy, name="privacy"),
    path("robots.txt", about.show_robots_txt),
]
# Redirect URLs that have a trailing slash.
urlpatterns += [
    path(f"{page.pattern}/", RedirectView.as_view(pattern_name=page.name, query_string=True))
    for page in urlpatterns[2:]
    if page.name
]
