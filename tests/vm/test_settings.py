# SPDX-License-Identifier: GPL-2.0
"""The control files: what they take and refuse, who may use them, and starting and stopping."""
import errno
import os
import re
from pathlib import Path

from controls import FILES, ControlsTest, configure, play, read, write
from guest import ADAPTERS, PARAMETERS, TOP, TRACEFS, adapters, sh, unload

# For each setting: what is written, and what is read back.
GOOD = {
    "control": ("1", "start"), "enable": ("0", "0"), "level": ("3", "verbose"),
    "filter_enabled": ("0", "0"), "filter_pid": ("12,self,!7", f"12,{os.getpid()},!7"),
    "filter_children": ("1", "1"), "filter_uid": ("0,1000", "0,1000"), "filter_latency": ("010", "10"),
    "filter_events": ("submit,ctx_switch", "0x5"), "filter_engine_mask": ("0x0C", "0xc"),
    "filter_ring_id": ("3", "3"), "watchlist": ("0,1,!2,sdma*", "0,1,!2,sdma*"),
    "watch_contexts": (str(2**64 - 1), str(2**64 - 1)), "sampling_mode": ("adaptive", "adaptive"),
    "sampling_rate": ("0", "0"), "sampling_budget": ("500", "500"), "sampling_threshold": ("5", "5"),
    "rate_limit": ("100000000", "100000000"), "rate_limit_mode": ("token_bucket", "token_bucket"),
    "rate_limit_burst": ("7", "7"), "aggregator_enable": ("1", "1"), "aggregator_window": ("60000", "60000"),
}
BAD = {
    "control": ["go", "2", ""], "enable": ["2", "-1"], "level": ["4", "loud", "1 2"],
    "filter_pid": ["1,,2", "1,", "1 2", "x", "-5", "1,0", "99999999", ",".join(map(str, range(1, 66)))],
    "filter_uid": ["4294967295", "self"], "filter_latency": ["5ms", "1.5", "9" * 30],
    "filter_events": ["submit,", "error", "0x100000000", ""], "filter_ring_id": ["65536", "gfx"],
    "watchlist": ["!", "!!2", "-1", "a*b", "x" * 32, "g\x1bx", "1,any"], "sampling_mode": ["random", "3"],
    "sampling_rate": ["101", "10%", "5\0006"], "sampling_budget": ["0"], "rate_limit": ["100000001"],
    "aggregator_window": ["99", "60001"],
    "config": ["sample", "nonsense=1", "level=off sample=101", "sample=5 sampling_rate=6", "=1",
               "stats=1", "level=off" + " " * 4096],
}


class Settings(ControlsTest):
    def test_each_setting_has_a_file_a_key_and_a_line_in_the_manual(self):
        manual = (TOP / "docs/controls.md").read_text() + (TOP / "man/grtrace-stats.1.md").read_text()
        aliases = {"sample", "max_events_per_sec", "filter_type_mask", "watch_rings"}
        self.assertEqual(set(read("config")), set(GOOD) | aliases)
        for name in [path.name for path in FILES.iterdir()] + sorted(aliases):
            self.assertIn(f"`{name}`", manual)
        for key, (text, shown) in GOOD.items():
            with self.subTest(key):
                default = (FILES / key).read_text().strip()
                self.assertRegex(manual, rf"\n\| `{key}`[^|]* \| `?{default}`? \|")
                write(key, text)
                self.assertEqual((FILES / key).read_text(), shown + "\n")
                self.assertIn(f"{key}={shown}\n", (PARAMETERS / "config").read_text())
        changed = (FILES / "config").read_text()
        configure(self.defaults)
        self.assertEqual((FILES / "config").read_text(), self.defaults)
        (PARAMETERS / "config").write_text(";".join(f"{key}={text}" for key, (text, _) in GOOD.items()))
        self.assertEqual((FILES / "config").read_text(), changed)
        self.assertEqual((PARAMETERS / "level").read_text(), "verbose\n")

    def test_second_names_set_the_same_thing(self):
        configure("sample=7 max_events_per_sec=9\tfilter_type_mask=2;watch_rings=!4")
        config = read("config")
        self.assertEqual([config.sampling_rate, config.rate_limit, config.filter_events, config.watchlist],
                         [7, 9, "0x2", "!4"])
        self.assertEqual([config.sample, config.max_events_per_sec], [7, 9])

    def test_a_bad_value_is_refused_and_changes_nothing(self):
        configure("filter_pid=5,6 watchlist=gfx sample=50")
        before = (FILES / "config").read_text()
        too_long = "watchlist=" + ",".join(f"{i:x>31}" for i in range(64))
        for name, text in [(name, text) for name in BAD for text in BAD[name]] + [("config", too_long)]:
            with self.subTest(name=name, text=text[:40]):
                with self.assertRaises(OSError) as raised:
                    write(name, text)
                self.assertEqual(raised.exception.errno, errno.EINVAL)
                self.assertEqual((FILES / "config").read_text(), before)

    def test_only_root_may_write_or_watch(self):
        # Some machines open up the folder above, which must not open ours.
        mode = FILES.parent.stat().st_mode
        FILES.parent.chmod(0o755)
        self.addCleanup(FILES.parent.chmod, mode)
        files = " ".join(map(str, [*FILES.iterdir(), "/proc/grtrace_stats", PARAMETERS / "config"]))
        done = sh(f"for f in {files}; do true <$f && echo read $f; true >>$f && echo write $f; done",
                  status=None, user="nobody")
        self.assertEqual(done.stdout, f"read {FILES}/version\n")
        self.assertEqual((FILES / "version").read_text().split(), sh("grtrace --version").stdout.split()[-1:])

    def test_statistics_run_from_start_to_stop_with_no_recorder(self):
        play("ring gfx; job count=3")
        self.assertEqual((self.change(), read("stats").attached), ({}, 0))
        write("control", "start")
        self.assertEqual(adapters()["drm_bridge gpu_sched"], "attached")
        play("ring gfx; job count=7")
        write("control", "stop")
        self.assertEqual(Path("/sys/kernel/debug/kprobes/list").read_text(), "")
        observed_ns = read("stats").observed_ns
        play("ring gfx; job count=3")
        self.assertEqual(self.change(), {"seen": 7, "written": 7})
        self.assertEqual(read("stats").observed_ns, observed_ns)

    def test_an_open_hold_file_keeps_them_running_too(self):
        with open(FILES / "hold"):
            write("control", "start")
            write("control", "stop")
            play("ring gfx; job count=4")
        play("ring gfx; job")
        self.assertEqual(self.change(), {"seen": 4, "written": 4})

    def test_settings_can_be_given_at_load_and_do_not_pin_the_core(self):
        self.addCleanup(unload, *ADAPTERS, "grtrace")
        unload(*ADAPTERS, "grtrace")
        self.expected_log.append("invalid for parameter")
        self.assertIn("Invalid argument", sh("modprobe grtrace 'config=control=start;sample=101'", status=1).stderr)
        sh("modprobe grtrace level=1 'config=control=start;sample=0;aggregator_enable=1;aggregator_window=100'")
        play("ring gfx; job count=5")
        stats = self.stats()
        self.assertEqual((stats.seen, stats.sampled_out, read("config").level), (5, 5, "summary"))
        unload(*ADAPTERS, "grtrace")
        self.assertFalse(FILES.exists() or os.path.exists("/proc/grtrace_stats"))

    def test_a_failed_load_leaves_nothing_behind_though_events_were_enabled(self):
        self.addCleanup(sh, "modprobe grtrace")
        unload(*ADAPTERS, "grtrace")
        self.expected_log.append("max_jobs must be")
        instance = TRACEFS / "instances/early"
        instance.mkdir()
        self.addCleanup(instance.rmdir)
        if sh(f"echo :mod:grtrace >> {instance}/set_event", status=None).returncode:
            self.skipTest("this kernel cannot enable the events of a module before it loads")
        sh("modprobe grtrace max_jobs=1", status=1)
        sh(f"sleep 0.5; echo :mod:grtrace >> {instance}/set_event; modprobe grtrace")
        play("ring gfx; job count=2")
        self.assertEqual((instance / "trace").read_text().count("grtrace_job_complete"), 2)
        self.assertEqual((self.stats().attached, self.stats().seen), (1, 2))

    def test_every_key_of_the_statistics_is_in_the_manual(self):
        configure("control=start aggregator_enable=1")
        play("ring gfx; job")
        write("aggregator_enable", "0")
        manual = (TOP / "man/grtrace-stats.1.md").read_text() + (TOP / "docs/events.md").read_text()
        for name in "stats", "filter_stats", "sampling_stats", "aggregator_stats", "rings", "processes":
            keys = set(re.findall(r"(\w+)=", (FILES / name).read_text()))
            self.assertTrue(keys, name)
            self.assertEqual([key for key in keys if f"`{key}`" not in manual], [])
