# SPDX-License-Identifier: GPL-2.0
"""What the tests of 'grtrace timeline --follow' share."""
import re
import signal
import subprocess


def counts(text):
    return {event: int(count) for event, count in re.findall(r"^(?:gpu|kfd|nvidia|ftrace) +(\w+) +(\d+) ", text, re.M)}


def dropped(text):
    return int(re.search(r"^(\d+) dropped$", text, re.M)[1])


class Following:
    def follow(self, *options, stdout=subprocess.PIPE, **popen):
        follower = self.spawn(["grtrace", "timeline", "--follow", *options], stdout=stdout, **popen)
        self.assertTrue(any("following;" in line for line in follower.stderr))
        return follower

    def end(self, follower, how=signal.SIGINT):
        follower.send_signal(how)
        text, said = follower.stdout.read(), follower.stderr.read()
        self.assertEqual(follower.wait(120), 0, said)
        return text, said

    def read_until(self, follower, word, count=1):
        text = ""
        while text.count(word) < count:
            line = follower.stdout.readline()
            self.assertTrue(line, text)
            text += line
        return text
