# SPDX-License-Identifier: GPL-2.0
"""Settings on command lines. Without root, a good one gets as far as being told to use sudo."""
import re

from host import TOP, HostTest

TABLE = re.findall(r'^\tX\((\w+), (?:NULL|"(\w+)"), .*, "(\w+)", (?:PLAIN|THINS),',
                   (TOP / "kmod/include/grtrace_settings.h").read_text(), re.M)


class Settings(HostTest):
    def test_every_setting_is_a_key_and_an_option_under_both_its_names(self):
        self.assertGreaterEqual(len(TABLE), 22)
        names = [(name, initial) for key, alias, initial in TABLE for name in (key, alias) if name]
        options = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in names)
        words = " ".join(f"{name}={value}" for name, value in names)
        for command in (f"grtrace config {words}", f"grtrace config '{words}'", f"grtrace start {options}",
                        f"grtrace record {options} true", f"gpu-ftrace {options} --sample=100 true"):
            self.assertIn("sudo", self.sh(command, status=1).stderr)
        for command in "grtrace record", "grtrace start", "gpu-ftrace":
            shown = self.sh(command + " --help").stdout
            for name, _ in names:
                self.assertIn(f"  --{name.replace('_', '-')} ", shown)
        keys = self.sh("grtrace config --help").stdout
        self.assertEqual(re.findall(r"^  (\w+)=", keys, re.M), [name for name, _ in names])

    def test_a_mistake_is_named_with_what_is_accepted(self):
        for command, words in [
                ("grtrace config sampel=10", "no setting 'sampel'; the nearest is sample;"),
                ("grtrace config latency", "the nearest is filter_latency;"),
                ("grtrace config qqq=1", "no setting 'qqq'; see"),
                ("grtrace config =1", "no setting ''"),
                ("grtrace config ''", "empty"),
                ("grtrace config enable=1 sample=101", "'101' is no value for sample, .* from 0 to 100"),
                ("grtrace config sample=10%", "'10%' is no value"),
                ("grtrace config aggregator_window=99", "from 100 to 60000"),
                ("grtrace config level=loud", "off, summary, normal or verbose"),
                ("grtrace config filter_events=submit,stop", "any of submit, complete, "),
                ("grtrace config filter_pid=$(seq -s, 65)", "up to 64 pids"),
                ("grtrace config sample=10 sampling_rate=20", "twice, as '10' and '20'"),
                ("grtrace config sample=10 level", "either keys to show"),
                ("grtrace config filter_pid=self", r"ends at once.*\$\$"),
                ("grtrace config --format xml", "no format 'xml'"),
                ("grtrace start --filter-pid self", "ends at once"),
                ("grtrace start --follow", "unknown option"),
                ("grtrace record --sample", "--sample needs a value"),
                ("grtrace record --sample=half true", "'half' is no value for --sample,"),
                ("grtrace record --watchlist 'gfx;enable=0' true", "no value for --watchlist"),
                ("grtrace record --watchlist 'gfx enable=0' true", "no value for --watchlist"),
                ("grtrace record --filter-pid 1 --filter-pid 2 true", "join a list with commas"),
                ("grtrace record --rate-limt 5 true", "the nearest is --rate-limit;"),
                ("grtrace record --follow", "needs a command.*--filter-children"),
                ("grtrace record --follow --filter-pid 1 true", "give either"),
                ("gpu-ftrace --sample", "--sample needs a value"),
                ("gpu-ftrace --sampl 10 true", "unknown option"),
                ("gpu-ftrace '--*' 10 true", "unknown option"),
                ("gpu-ftrace --follow=1 true", "takes no value"),
                ("gpu-ftrace --dump-mqds=true -- false", "takes no value")]:
            with self.subTest(command):
                self.assertRegex(self.sh(command, status=2).stderr, words)

    def test_the_commands_own_options_and_short_forms_are_left_alone(self):
        for arguments in "true --sample bad", "-- --sample bad", "-o --sample true", "--filt 'pid == 1' --lev 1 true":
            self.assertIn("sudo", self.sh("grtrace record " + arguments, status=1).stderr)
