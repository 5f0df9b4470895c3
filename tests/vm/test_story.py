# SPDX-License-Identifier: GPL-2.0
"""A ROCm server from end to end: a container, AMD's DKMS scheduler with no BTF, KFD queues and an eviction."""
import json
import shutil
import subprocess
from pathlib import Path

import amd_dkms
import outputs
import test_container
from guest import appears, sh, unload
from kfd import SIM, KfdTest, values, where
from usage import stats

ROOT = Path("/run/story")
MEET = ROOT / "meet"
# The trainer makes two queues, and uploads its data on a ring that the hog has filled.
TRAINER = f"""cd /meet
    {SIM} --name trainer --script 'create; create; launch name=matmul count=3; touch ready; await done' >queues.csv &
    grtrace-sim --name uploader --script 'ring sdma0; touch waiting; mark full; job us=2000; wait'
    : >uploaded; wait"""


def ttm_evictions():
    [row] = where(stats().kfd_evictions, trigger="ttm")
    return row.evictions


class Story(KfdTest):
    def start_container(self):
        if not test_container.HOME.exists():
            test_container.set_up_podman()
        test_container.make_root(ROOT, ["sh", "env"])
        self.addCleanup(shutil.rmtree, ROOT)
        for program in SIM, "grtrace-sim":
            shutil.copy(shutil.which(program), ROOT / "bin")
        test_container.start("rocm", ROOT, *(f"--volume={node}:{node}"
                                             for node in ("/dev/kfd", "/dev/kfd-sim", "/dev/grtrace-sim")))
        self.addCleanup(sh, "podman rm --force --time 0 rocm", cwd="/")

    def test_the_report_names_the_process_that_delayed_and_evicted_a_program_in_a_container(self):
        [gpu] = self.gpus()
        amd_dkms.install(self)
        # Debian's amdgpu keeps the kernel's scheduler loaded, and the newest one has other event names.
        unload("grtrace_sim")
        self.assertEqual((amd_dkms.load("latest"), Path("/sys/kernel/btf/amd_sched").exists()), ("attached", False))
        self.start_container()
        earlier_evictions = ttm_evictions()

        recorder = self.spawn(["gpu-ftrace", "--rocm", "--container", "rocm", "-o", "out", "--", "sh", "-c", TRAINER],
                              stdout=subprocess.DEVNULL)
        self.addCleanup((MEET / "done").touch)
        appears(MEET / "ready")
        appears(MEET / "waiting")
        hog = self.spawn(["grtrace-sim", "--name", "hog", "--script", "ring sdma0; job us=900000; touch full; wait"],
                         cwd=MEET)
        appears(MEET / "uploaded")
        trainer_pid = int(sh("pgrep -x trainer").stdout)
        evictor = self.spawn([SIM, "--name", "allocator", "--evict", str(trainer_pid)], stdout=subprocess.DEVNULL)
        self.assertEqual((hog.wait(120), evictor.wait(120)), (0, 0))
        (MEET / "done").touch()
        said = recorder.stderr.read()
        self.assertEqual(recorder.wait(120), 0, said)
        self.assertNotIn("stock", said)
        sh([SIM, "--settle"])

        blocker, upload = self.checked_jobs(2, "out/trace.dat")
        self.assertEqual((blocker.pid, upload.comm), (hog.pid, "uploader"))
        found = self.queues("-i", "out")
        truths = where(outputs.rows((MEET / "queues.csv").read_text()), op="create")
        self.check_same(found.queues, truths, "pid ns_pid gpu_id queue_id ring_base mqd_addr doorbell")
        self.assertEqual((truths[0].pid, truths[0].ns_pid < 100, found.warnings), (trainer_pid, True, []))
        self.assertEqual([values(row, "kernel dispatches") for row in found.dispatches], [("matmul", 3)])
        [eviction] = found.evictions
        self.assertEqual(values(eviction, "pid gpu_id queues trigger by_pid"),
                         (trainer_pid, gpu.gpu_id, 2, "ttm", evictor.pid))

        findings = {row["kind"]: row["text"]
                    for row in json.loads(sh("grtrace report -i out --format json").stdout)["findings"]}
        self.assertRegex(findings["delay"], rf"of uploader \({upload.pid}\) on sdma0 .* the jobs of hog \({hog.pid}\)")
        self.assertRegex(findings["evictions"],
                         rf"stopped trainer \({trainer_pid}\) .*: allocator \({evictor.pid}\) needed GPU memory")
        for page in "report.txt", "report.html":
            self.assertIn(f"allocator ({evictor.pid}) needed GPU memory", Path("out", page).read_text())
        self.assertEqual(ttm_evictions(), earlier_evictions + 1)
