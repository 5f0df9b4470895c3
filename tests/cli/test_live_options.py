# SPDX-License-Identifier: GPL-2.0
"""What 'grtrace top' and 'grtrace stats' say before they touch the kernel."""
import os

from host import HostTest


class Options(HostTest):
    def test_a_bad_value_is_named(self):
        for words, said in (("top -d 1ms", "100ms"), ("top -d soon", "'soon'"), ("top -n 0", "from 1"),
                            ("top --sort cpu", "util, jobs"), ("top --format csv", "text or json"),
                            ("top gfx", "'gfx'"), ("stats --format csv", "prometheus"),
                            ("stats --every 15", "--output FILE"), ("stats --every 10ms -o x", "from 1s"),
                            ("stats --max-rings 3", "--format prometheus"),
                            ("stats --format prometheus --max-rings -1", "'-1'")):
            self.assertIn(said, self.sh(f"grtrace {words}", status=2).stderr)

    def test_without_root_the_last_file_stays(self):
        os.chmod(self.folder, 0o777)
        os.chmod(self.folder / "v1-stats.prom", 0o666)
        before = self.read("v1-stats.prom")
        for words in "top", "stats --format prometheus -o v1-stats.prom":
            self.assertIn("sudo", self.sh(f"grtrace {words}", status=1).stderr)
        self.assertEqual(self.read("v1-stats.prom"), before)
