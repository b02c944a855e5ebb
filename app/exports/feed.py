"""The Atom feed of new measurement results."""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from html import escape
from typing import override
from urllib.parse import quote

from django.utils.feedgenerator import Atom1Feed

from app.assessment.advice import Advice
from app.assessment.rows import DriveRow


class _StableFeed(Atom1Feed):
    """Has a constant `updated` when empty. Django's is the current time, which changes the ETag."""

    @override
    def latest_post_date(self) -> datetime:
        return super().latest_post_date() if self.items else datetime.fromtimestamp(0, UTC)


def render_feed(
    rows: Sequence[DriveRow],
    advice_by_model: Mapping[str, Advice],
    feed_url: str,
    build_absolute_url: Callable[[str], str],
) -> str:
    """Return a feed with an entry for each of `rows` that has a result and advice."""
    feed = _StableFeed(
        title="TrueSector: new findings",
        link=build_absolute_url("/"),
        description="",
        subtitle="Drive models with a new measurement result. Data: CC BY 4.0.",
        author_name="TrueSector",
        feed_url=feed_url,
        feed_guid=feed_url,
    )
    for row in rows:
        if row.last_new_result_at is None or (advice := advice_by_model.get(row.model)) is None:
            continue
        link = build_absolute_url(f"/drives/{quote(row.model, safe='')}")
        feed.add_item(
            title=f"{row.model}: {_describe_result(row)}",
            link=link,
            # Django marks a summary as HTML, so feed readers unescape it once more than a title.
            description=escape(f"{advice.sentence} {advice.certainty}"),
            unique_id=f"{link}#{row.last_new_result_at:%Y%m%dT%H%M%S}",
            updateddate=row.last_new_result_at,
        )
    return feed.writeString("utf-8")


def _describe_result(row: DriveRow) -> str:
    if row.write_unit_bytes is None:
        return "newly measured"
    description = f"writes in units of {row.write_unit_bytes} bytes"
    return f"{description}, but reports 512" if row.misreports else description
