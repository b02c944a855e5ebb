"""Parses a response's HTML without a browser."""

import json
from html.parser import HTMLParser


class Page(HTMLParser):
    """The <main> element: its `text`, and `tags`, the name and attributes of each descendant."""

    def __init__(self, response, status=200):
        super().__init__()
        assert response.status_code == status, response.content
        self.tags, self._chunks = [], []
        self.feed(response.text[response.text.index("<main") : response.text.index("</main>")])
        self.text = " ".join("".join(self._chunks).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag in ("td", "th", "dd", "dt", "br"):
            self._chunks.append(" ")

    def handle_data(self, data):
        self._chunks.append(data)

    @property
    def links(self):
        return [attributes["href"] for tag, attributes in self.tags if tag == "a"]

    @property
    def charts(self):
        return [json.loads(attrs["data-chart"]) for tag, attrs in self.tags if tag == "canvas"]
