// SPDX-License-Identifier: GPL-2.0
/* The folder in debugfs, with a file for each setting and those that sum up the whole machine. */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "kfd_stats.h"
#include "settings.h"
#include "table.h"

static struct dentry *folder;

static int setting_show(struct seq_file *m, void *unused)
{
	char *buf = kmalloc(GRTRACE_CONFIG_LEN, GFP_KERNEL);
	int len = buf ? grtrace_settings_read((unsigned long)m->private, buf) : -ENOMEM;

	if (len > 0)
		seq_write(m, buf, len);
	kfree(buf);
	return min(len, 0);
}

static int setting_open(struct inode *inode, struct file *file)
{
	return single_open(file, setting_show, inode->i_private);
}

static ssize_t setting_write(struct file *file, const char __user *from, size_t len, loff_t *pos)
{
	const struct seq_file *m = file->private_data;
	int err = -EINVAL;
	char *text;

	if (!len)
		return 0;
	if (len >= GRTRACE_CONFIG_LEN)
		return -EINVAL;
	text = memdup_user_nul(from, len);
	if (IS_ERR(text))
		return PTR_ERR(text);
	/* A C program may write the string's end too. Anything after that would be ignored. */
	if (strlen(text) + 1 >= len)
		err = grtrace_settings_write((unsigned long)m->private, text);
	kfree(text);
	return err ?: (ssize_t)len;
}

static const struct file_operations setting_fops = {
	.owner = THIS_MODULE,
	.open = setting_open,
	.read = seq_read,
	.write = setting_write,
	.llseek = seq_lseek,
	.release = single_release,
};

static int version_show(struct seq_file *m, void *unused)
{
	seq_puts(m, GRTRACE_RELEASE "\n");
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(version);

static int stats_show(struct seq_file *m, void *unused)
{
	struct grtrace_outcomes jobs;
	struct grtrace_counts counts;
	u64 time_ns, observed_ns;
	bool attached = grtrace_adapters_observed(&time_ns, &observed_ns);

	grtrace_table_count(&counts);
	grtrace_outcomes_of(counts.decisions, &jobs);
	seq_printf(m, "time_ns=%llu\nattached=%d\nobserved_ns=%llu\n", time_ns, attached,
		   observed_ns);
	seq_printf(m, "seen=%llu\nwritten=%llu\nfiltered=%llu\nsampled_out=%llu\n", counts.seen,
		   jobs.written, jobs.filtered, jobs.sampled_out);
	seq_printf(m, "rate_limited=%llu\noverflowed=%llu\nin_flight=%llu\nabandoned=%llu\n",
		   jobs.rate_limited, counts.overflowed, counts.in_flight, counts.abandoned);
	seq_printf(m, "kept_failed=%llu\nlost_events=%llu\nevents_rate_limited=%llu\n",
		   counts.decisions[GRTRACE_DECISION_KEPT_FAILED],
		   grtrace_counter_read(GRTRACE_COUNT_LOST) + grtrace_adapters_missed(),
		   grtrace_counter_read(GRTRACE_COUNT_RATE_LIMITED));
	seq_printf(m, "unattributed=%llu\n", grtrace_counter_read(GRTRACE_COUNT_UNATTRIBUTED));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(stats);

static int filter_stats_show(struct seq_file *m, void *unused)
{
	static const char *const names[] = { GRTRACE_FILTERS(GRTRACE_AS_NAME) };
	struct grtrace_outcomes jobs;
	struct grtrace_counts counts;
	unsigned int decision;

	grtrace_table_count(&counts);
	grtrace_outcomes_of(counts.decisions, &jobs);
	seq_printf(m, "passed=%llu\nfiltered=%llu\n",
		   jobs.written + jobs.sampled_out + jobs.rate_limited, jobs.filtered);
	for (decision = GRTRACE_DECISION_BY_OFF; decision < GRTRACE_NR_DECISIONS; decision++)
		seq_printf(m, "%s=%llu\n", names[decision], counts.decisions[decision]);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(filter_stats);

static int errors_show(struct seq_file *m, void *unused)
{
	static const char *const names[] = { GRTRACE_ERRORS(GRTRACE_AS_NAME) };
	static const enum grtrace_error_kind kinds[] = { GRTRACE_COUNTED_ERRORS };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(kinds); i++)
		seq_printf(m, "%s=%llu\n", names[kinds[i]],
			   grtrace_counter_read(GRTRACE_COUNT_ERRORS + kinds[i]));
	seq_printf(m, "last_xid=%u\n", READ_ONCE(grtrace_last_xid));
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(errors);

static int kfd_stats_show(struct seq_file *m, void *unused)
{
	static const char *const triggers[] = { GRTRACE_KFD_TRIGGERS(GRTRACE_AS_NAME) };
	struct grtrace_kfd_totals totals;
	size_t i;

	grtrace_adapters_settle();
	grtrace_kfd_totals_copy(&totals);
	seq_printf(m, "queues_created=%llu\nfaults=%llu\nevicted_processes=%llu\noverflowed=%llu\n",
		   grtrace_counter_read(GRTRACE_COUNT_KFD_QUEUES), totals.faults,
		   totals.evicted_processes, totals.overflowed);
	for (i = 0; i < ARRAY_SIZE(triggers); i++)
		seq_printf(m, "%s_evictions=%llu\n%s_evicted_ns=%llu\n", triggers[i],
			   totals.evictions[i], triggers[i], totals.evicted_ns[i]);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(kfd_stats);

#define SHOW_COUNT(name) \
	seq_printf(m, "grtrace_" #name "=%llu\n", grtrace_counter_read(GRTRACE_COUNT_##name));
#define SHOW_KFD_COUNT(name, ...) SHOW_COUNT(kfd_##name)
#define SHOW_TSG_COUNT(name, ...) SHOW_COUNT(name)

static int events_by_type_show(struct seq_file *m, void *unused)
{
	GRTRACE_CORE_EVENTS(SHOW_COUNT)
	GRTRACE_KFD_EVENTS(SHOW_KFD_COUNT)
	GRTRACE_TSG_EVENTS(SHOW_TSG_COUNT)
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(events_by_type);

/* Keeps statistics running for a viewer, and for no longer than it lives. */
static int hold_open(struct inode *inode, struct file *file)
{
	grtrace_adapters_hold();
	return 0;
}

static ssize_t hold_read(struct file *file, char __user *to, size_t len, loff_t *pos)
{
	return 0;
}

static int hold_release(struct inode *inode, struct file *file)
{
	grtrace_adapters_release();
	grtrace_adapters_settle();
	return 0;
}

static const struct file_operations hold_fops = {
	.owner = THIS_MODULE,
	.open = hold_open,
	.read = hold_read,
	.release = hold_release,
};

/* Without debugfs the parameters still work, so a failure here is no reason not to load. */
void grtrace_files_init(void)
{
	unsigned long i;

	folder = debugfs_create_dir("grtrace", NULL);
	for (i = 0; i < GRTRACE_NR_SETTINGS; i++)
		debugfs_create_file(grtrace_setting_key(i), 0600, folder, (void *)i, &setting_fops);
	debugfs_create_file("config", 0600, folder, (void *)GRTRACE_SETTING_ALL, &setting_fops);
	debugfs_create_file("version", 0444, folder, NULL, &version_fops);
	debugfs_create_file("stats", 0400, folder, NULL, &stats_fops);
	debugfs_create_file("filter_stats", 0400, folder, NULL, &filter_stats_fops);
	debugfs_create_file("events_by_type", 0400, folder, NULL, &events_by_type_fops);
	debugfs_create_file("errors", 0400, folder, NULL, &errors_fops);
	debugfs_create_file("kfd_stats", 0400, folder, NULL, &kfd_stats_fops);
	debugfs_create_file("hold", 0400, folder, NULL, &hold_fops);
	grtrace_listings_init(folder);
}

void grtrace_files_exit(void)
{
	grtrace_listings_exit();
	debugfs_remove(folder);
}
