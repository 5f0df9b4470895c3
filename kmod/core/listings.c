// SPDX-License-Identifier: GPL-2.0
/*
 * The files that have a line for each ring, process or job. A line is copied under its lock and
 * printed from the copy, so a reader holds up a hook no longer than that copy takes.
 */
#include <linux/debugfs.h>
#include <linux/math64.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/seq_file.h>

#include "kfd_stats.h"
#include "settings.h"
#include "table.h"

struct reader {
	const struct listing *listing;
	u64 time_ns;
	union {
		struct grtrace_ring ring;
		struct grtrace_process process;
		struct grtrace_job_copy job;
		struct grtrace_kfd_tally kfd;
	};
};

struct listing {
	const char *name;
	/* Returns the first place from @index on that may have a line, or -1. */
	long (*seek)(unsigned long index);
	void (*show)(struct seq_file *m, struct reader *reader, unsigned int index);
};

static struct proc_dir_entry *monitor_entry;

/* Names are their users' text, and must neither end a word nor steer a terminal. */
static void show_name(struct seq_file *m, const char *prefix, const char *name)
{
	const unsigned char *c;

	seq_puts(m, prefix);
	for (c = (const unsigned char *)name; *c; c++) {
		if (*c <= ' ' || *c > '~' || *c == '\\')
			seq_printf(m, "\\%03o", *c);
		else
			seq_putc(m, *c);
	}
}

static void show_ring_names(struct seq_file *m, const struct grtrace_ring_info *info)
{
	show_name(m, " device=", info->device);
	show_name(m, " ring=", info->name);
}

static void show_tally(struct seq_file *m, const struct grtrace_tally *tally, u64 generation,
		       u64 time_ns)
{
	const char *comma = "";
	unsigned int i;

	seq_printf(m, " generation=%llu time_ns=%llu jobs=%llu failed=%llu", generation, time_ns,
		   tally->jobs, tally->failed);
	seq_printf(m, " depth=%llu depth_ns=%llu busy_ns=%llu", tally->depth, tally->depth_ns,
		   tally->busy_ns);
	seq_printf(m,
		   " busy_at_most=%d busy_bound_ns=%llu latency_at_most=%d latency_bound_ns=%llu",
		   !!tally->busy_bound_ns, tally->busy_bound_ns, !!tally->latency_bound_ns,
		   tally->latency_bound_ns);
	seq_printf(m, " depth_wraps=%llu latency_wraps=%llu", tally->depth_wraps,
		   tally->latency_wraps);
	seq_printf(m,
		   " latency_count=%llu latency_sum_ns=%llu latency_max_ns=%llu latency_buckets=",
		   tally->latency_count, tally->latency_sum_ns, tally->latency_max_ns);
	for (i = 0; i < GRTRACE_NR_BUCKETS; i++) {
		if (!tally->buckets[i])
			continue;
		seq_printf(m, "%s%llu-%llu:%llu", comma, grtrace_bucket_low_ns(i),
			   grtrace_bucket_low_ns(i + 1), tally->buckets[i]);
		comma = ",";
	}
}

static void take_copy(struct grtrace_ring *ring, u64 now_ns, void *data)
{
	struct reader *reader = data;

	reader->time_ns = now_ns;
	memcpy(&reader->ring, ring, sizeof(*ring));
}

static const struct grtrace_ring *copy_ring(struct reader *reader, unsigned int id)
{
	return grtrace_ring_visit(id, take_copy, reader) ? &reader->ring : NULL;
}

static long seek_ring(unsigned long id)
{
	return id <= GRTRACE_NR_RINGS ? (long)id : -1;
}

static void show_ring(struct seq_file *m, struct reader *reader, unsigned int id)
{
	static const char *const engines[] = { GRTRACE_ENGINES(GRTRACE_AS_NAME) };
	const struct grtrace_ring *ring = copy_ring(reader, id);

	if (!ring)
		return;
	seq_printf(m, "ring_id=%u engine=%s", id, engines[ring->info.engine]);
	show_tally(m, &ring->tally, ring->generation, reader->time_ns);
	show_ring_names(m, &ring->info);
	seq_putc(m, '\n');
}

static void show_sampling(struct seq_file *m, struct reader *reader, unsigned int id)
{
	static const char *const modes[] = { GRTRACE_SAMPLING_MODES(GRTRACE_AS_NAME) };
	const struct grtrace_ring *ring = copy_ring(reader, id);
	const struct grtrace_settings *settings;
	struct grtrace_outcomes jobs;

	if (!ring)
		return;
	settings = grtrace_settings_lock();
	seq_printf(m, "ring_id=%u mode=%s rate_ppm=%u", id, modes[settings->sampling_mode],
		   grtrace_sampling_ppm(settings));
	grtrace_settings_unlock();
	grtrace_outcomes_of(ring->decisions, &jobs);
	seq_printf(m, " jobs=%llu written=%llu filtered=%llu sampled_out=%llu rate_limited=%llu",
		   ring->tally.jobs, jobs.written, jobs.filtered, jobs.sampled_out,
		   jobs.rate_limited);
	show_ring_names(m, &ring->info);
	seq_putc(m, '\n');
}

static void show_window(struct seq_file *m, struct reader *reader, unsigned int id)
{
	const struct grtrace_ring *ring = copy_ring(reader, id);
	const struct grtrace_window *window = &reader->ring.last_window;

	if (!ring || !window->time_ns)
		return;
	seq_printf(m, "ring_id=%u time_ns=%llu window_ns=%llu count=%llu", id, window->time_ns,
		   window->window_ns, window->count);
	seq_printf(m, " latency_min_ns=%lld latency_mean_ns=%lld latency_max_ns=%lld",
		   window->latency_min_ns, window->latency_mean_ns, window->latency_max_ns);
	seq_printf(m, " busy_ns=%llu depth_mean_milli=%llu depth_peak=%llu", window->busy_ns,
		   window->depth_mean_milli, window->depth_peak);
	seq_printf(m, " busy_at_most=%d latency_at_most=%d", window->busy_at_most,
		   window->latency_at_most);
	show_ring_names(m, &ring->info);
	seq_putc(m, '\n');
}

/* Prints @part * @scale / @whole, in tenths, with one decimal; or a dash for nothing. */
static void show_tenths(struct seq_file *m, const char *mark, u64 part, u64 scale, u64 whole)
{
	char text[32];
	u32 tenth;
	u64 units;

	if (!whole) {
		seq_printf(m, " %15s", "-");
		return;
	}
	units = div_u64_rem((mul_u64_u64_div_u64(part, 2 * scale, whole) + 1) / 2, 10, &tenth);
	snprintf(text, sizeof(text), "%s%llu.%u", mark, units, tenth);
	seq_printf(m, " %15s", text);
}

static u64 mean_latency_ns(const struct grtrace_tally *tally)
{
	u64 count = max(tally->latency_count, 1ULL);

	return mul_u64_u64_div_u64(2 * tally->latency_wraps, BIT_ULL(63), count) +
	       div64_u64(tally->latency_sum_ns, count);
}

static void show_monitor(struct seq_file *m, struct reader *reader, unsigned int id)
{
	const struct grtrace_tally *tally = &reader->ring.tally;
	struct grtrace_outcomes jobs;
	u64 now_ns, observed_ns;

	if (!id)
		seq_printf(m, "%7s %15s %15s %15s %12s device ring\n", "ring_id", "utilisation_pct",
			   "drop_rate_pct", "mean_latency_us", "jobs");
	if (!copy_ring(reader, id))
		return;
	/* After the copy, so that no ring is busy for longer than it was observed. */
	grtrace_adapters_observed(&now_ns, &observed_ns);
	grtrace_outcomes_of(reader->ring.decisions, &jobs);
	seq_printf(m, "%7u", id);
	observed_ns -= min(observed_ns, reader->ring.observed_from_ns);
	show_tenths(m, tally->busy_bound_ns ? "<=" : "", min(tally->busy_ns, observed_ns), 1000,
		    observed_ns);
	show_tenths(m, "", tally->jobs - jobs.written, 1000, tally->jobs);
	show_tenths(m, tally->latency_bound_ns ? "<=" : "", mean_latency_ns(tally), 10,
		    tally->latency_count ? NSEC_PER_USEC : 0);
	seq_printf(m, " %12llu", tally->jobs);
	show_name(m, " ", reader->ring.info.device[0] ? reader->ring.info.device : "-");
	show_name(m, " ", reader->ring.info.name[0] ? reader->ring.info.name : "-");
	seq_putc(m, '\n');
}

static long seek_process(unsigned long index)
{
	return index < GRTRACE_NR_PROCESSES ? (long)index : -1;
}

static void show_process(struct seq_file *m, struct reader *reader, unsigned int index)
{
	const struct grtrace_process *process = &reader->process;

	if (!grtrace_process_copy(index, &reader->process, &reader->time_ns))
		return;
	seq_printf(m, "ring_id=%u pid=%d", process->ring->id, process->pid);
	show_tally(m, &process->tally, process->generation, reader->time_ns);
	show_name(m, " comm=", process->comm);
	seq_putc(m, '\n');
}

static long seek_kfd_process(unsigned long index)
{
	return index < GRTRACE_NR_KFD_TALLIES ? (long)index : -1;
}

static void show_kfd_process(struct seq_file *m, struct reader *reader, unsigned int index)
{
	static const char *const triggers[] = { GRTRACE_KFD_TRIGGERS(GRTRACE_AS_NAME) };
	const struct grtrace_kfd_tally *tally = &reader->kfd;

	if (!grtrace_kfd_tally_copy(index, &reader->kfd, &reader->time_ns))
		return;
	seq_printf(m, "pid=%d generation=%llu time_ns=%llu exited=%d", tally->who.pid,
		   tally->generation, reader->time_ns, tally->exited);
	seq_printf(m, " evictions=%llu evicted_ns=%llu faults=%llu evicted=%d trigger=%s",
		   tally->evictions, tally->evicted_ns, tally->faults, !!tally->since_ns,
		   triggers[tally->trigger]);
	show_name(m, " comm=", tally->who.comm);
	seq_putc(m, '\n');
}

static const char *state_of(const struct grtrace_job *job)
{
	if (job->end_ns)
		return "ended";
	if (job->start_ns)
		return "running";
	if (job->commit_ns)
		return "committed";
	return job->wait_since_ns ? "waiting" : "queued";
}

static bool follows_another(struct grtrace_fence fence)
{
	struct grtrace_slot slot;
	bool found;

	fence.seqno--;
	found = grtrace_table_lock(&slot, fence);
	grtrace_table_unlock(&slot);
	return found;
}

static void show_oldest(struct seq_file *m, struct reader *reader, unsigned int bucket)
{
	const struct grtrace_job *job = &reader->job.job;
	unsigned int nth;

	for (nth = 0; grtrace_table_copy(bucket, nth, &reader->job); nth++) {
		u64 now_ns = reader->job.time_ns;

		if (follows_another(job->fence))
			continue;
		seq_printf(m, "ctx=%llu seqno=%llu time_ns=%llu age_ns=%lld state=%s pid=%d",
			   job->fence.ctx, job->fence.seqno, now_ns,
			   grtrace_span_ns(job->arrived_ns, now_ns), state_of(job), job->owner.pid);
		seq_printf(m, " filtered=%d ring_id=%u",
			   job->decision >= GRTRACE_DECISION_BY_PID &&
				   job->decision <= GRTRACE_DECISION_BY_CONTEXT,
			   job->ring->id);
		show_ring_names(m, &reader->job.ring);
		show_name(m, " comm=", job->owner.comm);
		seq_putc(m, '\n');
	}
}

static const struct listing monitor = { "grtrace_stats", seek_ring, show_monitor };

static const struct listing listings[] = {
	{ "rings", seek_ring, show_ring },
	{ "sampling_stats", seek_ring, show_sampling },
	{ "aggregator_stats", seek_ring, show_window },
	{ "processes", seek_process, show_process },
	{ "kfd_processes", seek_kfd_process, show_kfd_process },
	{ "oldest_jobs", grtrace_table_seek, show_oldest },
};

static void *listing_start(struct seq_file *m, loff_t *pos)
{
	const struct reader *reader = m->private;
	long index = *pos < INT_MAX ? reader->listing->seek(*pos) : -1;

	cond_resched();
	if (index < 0)
		return NULL;
	*pos = index;
	return pos;
}

static void *listing_next(struct seq_file *m, void *item, loff_t *pos)
{
	++*pos;
	return listing_start(m, pos);
}

static void listing_stop(struct seq_file *m, void *item)
{
}

static int listing_show(struct seq_file *m, void *item)
{
	struct reader *reader = m->private;

	reader->listing->show(m, reader, *(loff_t *)item);
	return 0;
}

static const struct seq_operations listing_ops = {
	.start = listing_start,
	.next = listing_next,
	.stop = listing_stop,
	.show = listing_show,
};

static int open_listing(struct file *file, const struct listing *listing)
{
	struct reader *reader = __seq_open_private(file, &listing_ops, sizeof(*reader));

	if (!reader)
		return -ENOMEM;
	reader->listing = listing;
	grtrace_adapters_settle();
	return 0;
}

static int listing_open(struct inode *inode, struct file *file)
{
	return open_listing(file, inode->i_private);
}

static int monitor_open(struct inode *inode, struct file *file)
{
	return open_listing(file, &monitor);
}

static const struct file_operations listing_fops = {
	.owner = THIS_MODULE,
	.open = listing_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = seq_release_private,
};

static const struct proc_ops monitor_ops = {
	.proc_open = monitor_open,
	.proc_read = seq_read,
	.proc_lseek = seq_lseek,
	.proc_release = seq_release_private,
};

void grtrace_listings_init(struct dentry *folder)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(listings); i++)
		debugfs_create_file(listings[i].name, 0400, folder, (void *)&listings[i],
				    &listing_fops);
	monitor_entry = proc_create(monitor.name, 0400, NULL, &monitor_ops);
}

void grtrace_listings_exit(void)
{
	proc_remove(monitor_entry);
}
