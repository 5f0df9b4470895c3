# SPDX-License-Identifier: GPL-2.0
"""CTF traces, as babeltrace2 prints them."""
import collections
import re
import subprocess

from outputs import Row

LINE = re.compile(r"\[(\d+)\] (\w+): \{ (.*) \}")
FIELD = re.compile(r'(\w+) = (?:"((?:[^"\\]|\\.)*)"|(\d+)|\[ (.*?) ?\](?=, \w|$))')
APIS = {"hip_api": "hip", "hsa": "hsa", "kfd": "kfd"}


class Trace:
    """Its events; and its calls, each with name, api, depth and end_ns, which is None if it never
    returned. Unless drops are expected, babeltrace2 must have nothing to say."""

    def __init__(self, folder, drops=False):
        done = subprocess.run(["babeltrace2", "--clock-cycles", "--no-delta", folder], text=True,
                              capture_output=True, timeout=300)
        lost = re.findall(r"^WARNING: Tracer discarded (\d+) events? between", done.stderr, re.M)
        self.dropped = sum(map(int, lost))
        assert not done.returncode and len(done.stderr.splitlines()) == (len(lost) if drops else 0), \
            done.stderr
        self.events = [self.parse(line) for line in done.stdout.splitlines()]
        self.names = {(event.event[:3], event.correlation_id): event.name
                      for event in self.events if event.event.endswith("_function_name")}
        self.calls, inside = [], collections.defaultdict(list)
        for event in self.events:
            kind, _, edge = event.event.rpartition("_")
            if kind in APIS and edge == "begin":
                stack = inside[kind, event.tid]
                event.update(api=APIS[kind], name=self.names[APIS[kind], event.cid], end_ns=None,
                             depth=len(stack))
                stack.append(event)
                self.calls.append(event)
            elif kind in APIS and edge == "end":
                inside[kind, event.tid].pop()["end_ns"] = event.ns

    @staticmethod
    def parse(line):
        ns, name, payload = LINE.fullmatch(line).groups()
        event = Row(ns=int(ns), event=name)
        for key, text, number, items in FIELD.findall(payload):
            event[key] = int(number) if number else re.findall(r'\] = "?([^",]*)', items) or text
        return event

    def named(self, name):
        return [row for row in self.events if name in (row.event, row.get("api") and row.name)]


def args(call):
    return dict(re.findall(r"([*\w]+)=([^,]*)", call.args))
