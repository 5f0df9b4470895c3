# SPDX-License-Identifier: GPL-2.0
"""The capture of the ROCm runtime's log, against Debian's real HIP library."""
import os
import re
import shutil
import signal
from pathlib import Path

import outputs
from guest import TOP, GuestTest, appears, sh, until

HIP_CALLS = TOP / "build/tests/bin/hip-calls"


def calls_in(folder):
    """For each log's pid, the numbers of its calls. Every line must be that process's."""
    found = {}
    for path in Path(folder).iterdir():
        pid, text = int(path.name.removeprefix("amd_log_")), path.read_text()
        assert re.fullmatch(rf"(:\d:.* us: (\[pid:)?{pid}\b.*\n)+", text), text[:2000]
        found[pid] = [int(number) for number in re.findall(r"hipInit \( (\d+) \)", text)]
    return found


def said_pids(text):
    return [int(pid) for pid in re.findall(r"^out (\d+)$", text, re.M)]


def spools(root="/"):
    return [path for place in ("dev/shm", "dev") for path in Path(root, place).glob("grtrace-" + "?" * 15)]


class CaptureTest(GuestTest):
    def setUp(self):
        super().setUp()
        self.addCleanup(lambda: self.assertEqual(spools(), []))

    def workload(self, path="trace.dat"):
        [mark] = [event for event in self.events(path) if "grtrace: workload" in event.body]
        return mark


class RocmLog(CaptureTest):
    def test_processes_that_log_at_once_each_get_their_whole_log_and_keep_their_output(self):
        shutil.copy(HIP_CALLS, ".")
        script = f"""echo $$; printf 'no end' >&2; mkdir /tmp/meet; cd /tmp/meet
            for step in 0 0 named named; do n=$((n + 1))
                {self.folder}/hip-calls $step 30 say touch=$n await=1 await=2 await=3 await=4 30 &
            done; wait; rm -r /tmp/meet; exit 3"""
        done = sh(["gpu-ftrace", "--rocm", "-u", "nobody", "-o", "out", "--", "sh", "-c", script], status=3)
        pids = said_pids(done.stdout)
        self.assertEqual((len(pids), calls_in("out/rocm")), (4, {pid: list(range(60)) for pid in pids}))
        theirs = re.sub(r"(grtrace|gpu-ftrace): .*\n", "", done.stderr)
        self.assertRegex(theirs, r"^no end(err \d+\n){4}$")
        self.assertEqual({path.owner() for path in Path("out").rglob("*")}, {"nobody"})
        mark, shell = self.workload("out/trace.dat"), int(done.stdout.split()[0])
        self.assertEqual((mark.pid, mark.ns_pid, mark.pid_ns), (shell, shell, os.stat("/proc/self/ns/pid").st_ino))

    def test_a_fork_a_crash_and_a_change_of_user_lose_nothing(self):
        shutil.copy(HIP_CALLS, ".")
        done = sh(["grtrace", "record", "--rocm", "--", "sh", "-c",
                   """./hip-calls 2 say fork 3; ./hip-calls named 2 say fork 3
                      exec setpriv --reuid nobody ./hip-calls named 7 say abort"""], status=128 + signal.SIGABRT)
        logs = calls_in("trace.dat.rocm")
        self.assertEqual([logs.pop(pid) for pid in said_pids(done.stdout)], [list(range(n)) for n in (5, 5, 7)])
        self.assertEqual(list(logs.values()), [[2, 3, 4]] * 2)

    def test_the_users_settings_are_mended_or_set_aside_with_a_word(self):
        theirs = {"AMD_LOG_MASK": "0x10001", "AMD_LOG_LEVEL": "1", "AMD_LOG_LEVEL_FILE": "mine",
                  "AMD_LOG_LEVEL_SIZE": "1"}
        done = sh(["grtrace", "record", "--rocm-level", "6", "--rocm-dir", "logs", "-u", "nobody", "--", "sh", "-c",
                   f"echo $AMD_LOG_LEVEL $AMD_LOG_MASK $AMD_LOG_LEVEL_SIZE; {shutil.copy(HIP_CALLS, '.')} 2"],
                  env=os.environ | theirs)
        self.assertEqual(done.stdout, "6 65537 1000000000\n")
        for name, value in theirs.items():
            self.assertIn(f"your {name}={value} is", done.stderr)
        [log] = Path("logs").iterdir()
        self.assertEqual((log.owner(), log.parent.owner()), ("nobody", "nobody"))
        self.assertEqual(list(calls_in("logs").values()), [[0, 1]])
        self.assertNotIn("Initializing", log.read_text())
        self.assertIn("not empty", sh("grtrace record --rocm-dir logs true", status=1).stderr)

    def test_no_log_is_said_and_earlier_logs_stay_with_their_trace(self):
        sh("mkdir trace.dat.rocm; touch trace.dat.rocm/amd_log_1")
        self.assertNotIn("ROCm log", sh("grtrace record --rocm nosuch", status=127).stderr)
        self.assertEqual(os.listdir(), ["trace.dat.rocm"])
        self.assertIn("no ROCm log appeared", sh("grtrace record --rocm env -i true").stderr)
        self.assertEqual((sorted(os.listdir()), os.listdir("trace.dat.rocm.old")),
                         (["trace.dat", "trace.dat.rocm.old"], ["amd_log_1"]))

    def test_a_full_disk_cuts_the_log_and_spares_the_trace_and_the_command(self):
        Path("disk").mkdir()
        self.mount("-t tmpfs -o size=4m none", self.folder / "disk")
        flood = "yes ':3:a.cpp:1: 5 us: [pid:7 tid:0x1] a line' | head -c 6000000"
        done = sh(["grtrace", "record", "--rocm", "-o", "disk/t.dat", "--", "sh", "-ec",
                   f"""grtrace-sim --jobs 5; {flood} >$AMD_LOG_LEVEL_FILE; {flood} >${{AMD_LOG_LEVEL_FILE}}_7
                       grtrace-sim --jobs 5; echo survived"""], status=1)
        self.assertEqual((done.stdout, done.stderr.count("log is cut short")), ("survived\n", 1))
        self.checked_jobs(10, "disk/t.dat")
        self.assertGreater(Path("disk/t.dat.rocm/amd_log_7").stat().st_size, 1 << 20)

    def test_the_wrapper_adds_the_queues_and_a_timeline_that_fits_the_disk(self):
        Path("disk").mkdir()
        self.mount("-t tmpfs -o size=8m none", self.folder / "disk")
        said = sh(["gpu-ftrace", "--rocm", "-o", "disk/big", "--", "sh", "-c",
                   "yes ':3:a.cpp:1: 5 us: [pid:7 tid:0x1] a line' | head -n 90000 >$AMD_LOG_LEVEL_FILE"]).stderr
        self.assertIn("only the totals", said)
        self.assertLess(Path("disk/big/timeline.txt").stat().st_size, 10000)
        done = sh("gpu-ftrace --rocm --no-sched -o out -- hip-calls 2")
        self.assertEqual(done.stdout, Path("out/report.txt").read_text() + "\n" + Path("out/queues.txt").read_text())
        self.assertNotIn("ROCm's user queues", Path("out/report.txt").read_text())
        self.assertIn("hipInit ( 1 )", Path("out/timeline.txt").read_text())
        for name in "report", "queues", "timeline":
            self.assertEqual(outputs.without_inputs(Path(f"out/{name}.txt").read_text()),
                             outputs.apart_from_folder(sh(f"grtrace {name} -i out").stdout), name)

    def test_a_long_log_is_saved_as_it_grows_and_takes_no_room_on_its_way(self):
        recorder = self.spawn(["grtrace", "record", "--rocm", "--", "sh", "-c",
                               """exec 3>${AMD_LOG_LEVEL_FILE}_9; seq 500000 | tee whole >&3
                                  echo $$ >pid; mv pid written; hip-calls await=go; printf cut >&3"""])
        appears("written")
        spooled, log = Path(f"/proc/{Path('written').read_text().strip()}/fd/3"), Path("trace.dat.rocm/amd_log_9")
        until(lambda: spooled.stat().st_blocks * 512 < 600_000, "the spool to shrink")
        Path("go").touch()
        self.assertEqual(recorder.wait(120), 0)
        self.assertTrue(log.read_text() == Path("whole").read_text() + "cut")

    def test_processes_that_outlive_the_recorder_log_on_unharmed(self):
        for name, end in ("ended", "exit"), ("killed", "kill -KILL $PPID"):
            with self.subTest(name):
                sh(["sh", "-c", 'grtrace record --rocm-dir "$0" -- sh -c "$1" >/dev/null 2>said; true', name,
                    f"""hip-calls 3 touch=began await=go 3 touch=early &
                        hip-calls touch=waits await=go named 3 touch=late &
                        hip-calls await=began await=waits; {end}"""])
                until(lambda: "left processes running" in Path("said").read_text(), "the end of the log")
                Path("go").touch()
                until(lambda: not spools(), "the collector to clean up")
                self.assertEqual(list(calls_in(name).values()), [[0, 1, 2]])
                sh("rm began waits go early late")
        sh("grtrace record true")

    def test_only_plain_files_are_taken_from_the_command(self):
        Path("/dev/shm/private").write_text("private\n")
        self.addCleanup(os.unlink, "/dev/shm/private")
        sh(["grtrace", "record", "--rocm", "--", "sh", "-ec",
            r"""log=$AMD_LOG_LEVEL_FILE; ln -s /dev/shm/private ${log}_1; ln /dev/shm/private ${log}_2
                mkfifo ${log}_3; mknod ${log}_4 c 1 5; truncate -s 1T ${log}_5
                printf ':3:a.cpp:1: 5 us: no pid\nand more\n' >$log"""])
        self.assertEqual({path.name: path.read_text() for path in Path("trace.dat.rocm").iterdir()},
                         {"amd_log": ":3:a.cpp:1: 5 us: no pid\nand more\n"})
        self.assertEqual(Path("/dev/shm/private").read_text(), "private\n")

    def test_bad_usage_is_refused(self):
        for options, word in [("--rocm-level 0x5 true", "not a ROCm log level"), ("--rocm=5 true", "--rocm-level"),
                              ("--container=-x true", "not a container's name"),
                              ("--container a -d 1", "needs a command")]:
            self.assertIn(word, sh("gpu-ftrace " + options, status=2).stderr)
        self.assertEqual(os.listdir(), [])
