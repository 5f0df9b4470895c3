# SPDX-License-Identifier: GPL-2.0
"""User queues and their MQDs on each generation, against the program's and the firmware's logs."""
from guest import sh
from kfd import RELEASE, TYPES, KfdTest, in_mqd, values, where

SCENE = ("create; create type=compute size=4096 priority=15 thread; create gpu=1 type=sdma;"
         "create gpu=1 priority=3; create gpu_id=1; update queue=0 priority=12; destroy queue=1")
ASKED = "pid ns_pid gpu_id ring_base ring_size read_ptr write_ptr priority status"
# Of an AQL queue with a 64 KiB ring, worked out from the driver's source. Up to 6.1 it lacks UNORD_DISPATCH.
CONTROLS = {"9": (0x1c01450d, 0xb00000), "9.4.3": (0x1401450d, 0xb00000),
            **dict.fromkeys(("10", "11", "12"), (0x1808450d, 0x300000))}
UNORD_DISPATCH = 1 << 28


class Scene(KfdTest):
    def play(self, gfx, *options, stripped=False):
        self.gpus("--gfx", gfx, "--gpus", "2", *options, stripped=stripped)
        self.firmware()
        with self.recording() as self.recorder:
            self.truth = self.script(SCENE)
        self.seen = self.firmware()
        self.made = where(self.truth, op="create", status=0)
        self.event = self.kfd()
        self.check_life()
        self.check_mqds(gfx)
        self.check_table()

    def check_life(self):
        asked, created = where(self.truth, op="create"), self.event("queue_create")
        self.check_same(created, asked, ASKED)
        self.assertEqual([event.status for event in created], [0, 0, 0, 0, -22])
        self.check_same(created[:4], self.made, "queue_id mqd_addr")
        self.assertEqual(values(created[4], "queue_id mqd_addr doorbell"), (-1, "0x0", -1))
        for event, truth in zip(created, asked):
            self.check_during(event, truth)
            self.assertEqual((event.type, event.comm), (TYPES[truth.type], "worker"))
        self.assertEqual([event.tid == event.pid for event in created], [True, False, True, True, True])
        self.check_same(self.event("queue_update"), where(self.truth, op="update"),
                        "pid gpu_id queue_id ring_base priority mqd_addr status")
        name = "pid gpu_id queue_id mqd_addr ring_base"
        [destroyed], [truth] = self.event("queue_destroy", cause="ioctl"), where(self.truth, op="destroy")
        self.check_same([destroyed], [self.made[1]], name)
        self.check_during(destroyed, truth)
        self.check_same(sorted(self.event("queue_destroy", cause="exit"), key=lambda row: row.queue_id),
                        [self.made[0], *self.made[2:]], name)

    def check_mqds(self, gfx):
        name = "pid gpu_id mqd_addr"
        inits, compute = self.event("mqd", op="init"), ("gfx" + gfx, "compute", 1)
        self.check_same(inits, self.made, name)
        self.assertEqual(len(self.event("mqd", op="allocate")), 4)
        self.assertCountEqual([values(event, name) for event in self.event("mqd", op="free")],
                              [values(truth, name) for truth in self.made])
        self.assertEqual([values(event, "gen kind has_registers") for event in inits],
                         [compute, compute, ("gfx" + gfx.split(".")[0], "sdma", 0), compute])
        for event, truth, pipe_priority in zip(inits, self.made, (1, 2, None, 0)):
            if pipe_priority is None:
                continue
            raw = {key.removeprefix("cp_hqd_"): int(value, 16) for key, value in event.items()
                   if key.startswith("cp_hqd_")}
            self.assertEqual(
                (raw["pq_base"] << 8, 8 << (raw["pq_control"] & 0x3f), raw["pq_control"], raw["ib_control"],
                 raw["pq_doorbell_control"] >> 2 & 0x3ffffff, raw["queue_priority"], raw["pipe_priority"]),
                (int(truth.ring_base, 16), truth.ring_size, int(truth.pq_control, 16),
                 int(truth.ib_control, 16), truth.doorbell, in_mqd(truth.priority), pipe_priority))
        pq_control, ib_control = CONTROLS[gfx]
        pq_control &= ~UNORD_DISPATCH if RELEASE <= (6, 1) else ~0
        self.assertEqual(values(inits[0], "cp_hqd_pq_control cp_hqd_ib_control"),
                         (hex(pq_control), hex(ib_control)))
        [update] = self.event("mqd", op="update")
        self.assertEqual(values(update, "mqd_addr cp_hqd_queue_priority cp_hqd_pipe_priority"),
                         (self.made[0].mqd_addr, hex(in_mqd(12)), "0x2"))

    def check_table(self):
        found = self.queues()
        self.check_same(found.queues[:4], self.made, "pid gpu_id queue_id ring_base ring_size mqd_addr")
        self.assertEqual([values(row, "state cause") for row in found.queues],
                         [("destroyed", cause) for cause in ("exit", "ioctl", "exit", "exit")] +
                         [("failed", None)])
        self.assertEqual(values(found.totals, "user_queues failed_creations mqd_init mqd_free kcq_maps"),
                         (4, 1, 4, 4, 0))

    def check_runlists(self):
        maps = self.event("queue_map", via="runlist", scope="queue")
        self.assertCountEqual([values(event, "gpu_id mqd_addr") for event in maps],
                              [values(row, "gpu_id mqd_addr") for row in where(self.seen, op="runlist_queue")])
        self.assertEqual({event.pid for event in maps}, {self.made[0].pid})
        self.assertEqual([values(event, "gpu_id count") for event in self.event("queue_map", scope="all")],
                         [values(row, "gpu_id value") for row in where(self.seen, op="runlist")])
        requests = [event for event in self.event("queue_unmap") if event.scope != "queue"]
        self.assertEqual([values(event, "gpu_id scope") for event in requests],
                         [(row.gpu_id, {1: "pasid", 2: "all", 3: "dynamic"}[row.value])
                          for row in where(self.seen, op="unmap")])
        self.assertEqual(len(self.event("queue_unmap", scope="queue")), len(maps))

    def check_mes(self):
        self.check_same(self.event("queue_map", via="mes"), where(self.seen, op="mes_add"), "gpu_id mqd_addr")
        by_doorbell = {values(truth, "gpu_id doorbell"): truth for truth in self.made}
        self.check_same(self.event("queue_unmap", via="mes"),
                        [by_doorbell[values(row, "gpu_id doorbell")] for row in where(self.seen, op="mes_remove")],
                        "pid gpu_id queue_id mqd_addr")
        self.assertEqual(self.event("queue_map", via="runlist"), [])


class Generations(Scene):
    def test_gfx9(self):
        self.play("9")
        self.check_runlists()
        self.check_same(self.event("doorbell", op="allocate"), self.made, "pid gpu_id queue_id doorbell")
        self.check_same(self.event("queue_create", status=0), self.made, "doorbell")
        self.assertEqual(self.event("mqd", op="load") + self.event("doorbell", op="write"), [])

    def test_gfx9_4_3(self):
        self.play("9.4.3")
        self.check_runlists()

    def test_gfx10(self):
        self.play("10")
        self.check_runlists()

    def test_gfx11(self):
        self.play("11")
        self.check_mes()
        self.assertRegex(sh("trace-cmd report").stdout,
                         r"op=init gen=gfx11 kind=compute .* ring_base=0x7f1234560000 ring_size=64KiB "
                         rf"doorbell={self.made[0].doorbell} pipe_priority=1 queue_priority={in_mqd(7)} "
                         ".*SLOT_BASED_WPTR:2")

    def test_gfx12(self):
        self.play("12")
        self.check_mes()

    def test_without_the_firmware_scheduler_the_driver_loads_each_mqd(self):
        self.play("9", "--no-hws")
        for op, compute, sdma in ("load", "hqd_load", "sdma_load"), ("destroy", "hqd_destroy", "sdma_destroy"):
            self.assertEqual([values(event, "gpu_id kind") for event in self.event("mqd", op=op)],
                             [(row.gpu_id, "compute" if row.op == compute else "sdma")
                              for row in self.seen if row.op in (compute, sdma)])
        self.check_same(self.event("mqd", op="load", kind="compute"), where(self.seen, op="hqd_load"), "mqd_addr")
        self.assertEqual(self.event("queue_map"), [])

    def test_the_summary_level_keeps_queues_and_drops_mqds(self):
        self.gpus()
        with self.recording("--level", "summary"):
            self.script("create; evict; restore; signal; destroy")
        self.assertEqual({event.event for event in self.events()} - {"print"},
                         {"kfd_" + name for name in ("queue_create", "queue_map", "queue_unmap", "evict",
                                                     "restore", "queue_destroy")})
        self.assertEqual(values(self.queues().totals, "user_queues mqd_init signals"), (1, None, None))
