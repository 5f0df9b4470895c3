# SPDX-License-Identifier: GPL-2.0
"""Reads the page of 'grtrace report --format html', and makes inputs that are hard on it."""
import json
from collections import namedtuple
from html.parser import HTMLParser

import kineto
import scenes

Slice = namedtuple("Slice", "begin length failed name details")
DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_"
ODD_NAMES = ["</script><b>x", "<!--<script>", "\"'><img src=x>", "a&amp;b"]


class Page(HTMLParser):
    """Its tables are by their titles, with a list of texts for each row. The first has the headings."""

    def __init__(self, text):
        super().__init__()
        self.source, self.tags, self.tables, self.sections, self.texts = text, [], {}, [], []
        self.title = self.data = None
        self.feed(text)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self.texts.append("")
        if tag == "section":
            self.sections.append(dict(attrs)["id"])
        elif tag == "tr":
            self.tables.setdefault(self.title, []).append([])

    def handle_data(self, data):
        if self.texts:
            self.texts[-1] += data

    def handle_endtag(self, tag):
        if tag in ("h2", "h3"):
            self.title = self.texts[-1]
        elif tag in ("th", "td"):
            self.tables[self.title][-1].append(self.texts[-1])
        elif tag == "script" and self.tags[-1][1].get("id") == "data":
            self.data = json.loads(self.texts[-1])

    def rows(self, title):
        headings, *rows = self.tables[title]
        return [dict(zip(headings, row)) for row in rows]

    def tracks(self, category):
        return [track for track in self.data["tracks"] if track["category"] == category]

    def slices(self, track):
        """With the times that the tables show."""
        found, begin, numbers = [], int(self.data["shownOrigin"]), track["slices"]
        for step, length, look, *strings in zip(*[iter(numbers)] * 6):
            name, keys, values = (self.data["strings"][index].split("\t") for index in strings)
            begin += step
            found.append(Slice(begin, length, bool(look >> 13), name[-1], dict(zip(keys, values))))
        return found

    def merged_ns(self, track):
        """The area under a track's density."""
        levels = [DIGITS.index(digit) for digit in track["levels"]]
        return sum(levels) / 63 * track["peak"] * self.data["length"] / len(levels)


def odd_trace():
    """Each odd name is that of a process."""
    jobs = [job for i, name in enumerate(ODD_NAMES)
            for job in scenes.in_turn([10**6] * 3, 3 * i, scenes.SECOND + i * 10**7, pid=10 + i, comm=name)]
    return scenes.text(jobs)


def kernels(names):
    return kineto.profile(event for i, name in enumerate(names) for event in (
        kineto.call("cudaLaunchKernel", i + 1, 50000 * i), kineto.kernel(name, i + 1, 50000 * i + 5000, 9000 + i)))
