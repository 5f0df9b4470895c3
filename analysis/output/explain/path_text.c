// SPDX-License-Identifier: GPL-2.0
#include "analysis/output/explain/path_text.h"

#include <inttypes.h>
#include <string.h>

#include "common/short_name.h"
#include "common/text.h"
#include "common/units.h"

#define MAX_LINES 16
/* A compute job's longer runs of pieces with one reason are told in one line. */
#define MAX_UNMERGED 4

/* One piece, or such a run. */
struct line {
	const struct grtrace_path_piece *first;
	const struct grtrace_path_piece *last;
};

static void put_process(FILE *out, const struct grtrace_job *job)
{
	if (!job->comm[0] && job->kind && job->pid != GRTRACE_UNKNOWN) {
		fprintf(out, " of process %d", job->pid);
		return;
	}
	grtrace_text_printf(out, " of %s", job->comm[0] ? job->comm : "an unknown process");
	if (job->pid != GRTRACE_UNKNOWN)
		fprintf(out, " (%d)", job->pid);
}

static void put_name(FILE *out, const struct grtrace_job *job)
{
	grtrace_text_printf(out, "%" PRIu64 ":%" PRIu64 " %s", job->ctx, job->seqno,
			    grtrace_name_shorten(job->name->text).text);
}

void grtrace_job_put_text(FILE *out, const struct grtrace_job *job, const struct grtrace_job *from)
{
	if (job->kind && from)
		put_name(out, job);
	else
		fprintf(out, "%" PRIu64 ":%" PRIu64, job->ctx, job->seqno);
	if (!job->kind || !from || from->ring->process != job->ring->process)
		put_process(out, job);
	if (!job->ring || !job->ring->name[0] || (from && from->ring == job->ring))
		return;
	grtrace_text_printf(out, " on %s", job->ring->name);
	if (job->ring->device[0] &&
	    (!from || !from->ring || strcmp(from->ring->device, job->ring->device) != 0))
		grtrace_text_printf(out, " of %s", grtrace_ring_device_label(job->ring));
}

static const char *verb_of(const struct grtrace_path_link *link, bool names_next)
{
	static const char *const verbs[] = {
		[GRTRACE_REASON_CONTEXT] = "waits in its context",
		[GRTRACE_REASON_FENCE] = "waits for the fence",
		[GRTRACE_REASON_RING_BUSY] = "waits for room on the ring",
		[GRTRACE_REASON_SCHEDULER] = "waits for the scheduler",
		[GRTRACE_REASON_QUEUE] = "waits on the ring",
		[GRTRACE_REASON_LAUNCH] = "is on its way to the GPU",
		[GRTRACE_REASON_EVICTED] = "is evicted",
		[GRTRACE_REASON_SHARED] = "shares its engine",
		[GRTRACE_REASON_EXEC] = "executes",
		[GRTRACE_REASON_COMPLETE] = "completes",
		[GRTRACE_REASON_UNKNOWN] = "is not accounted for",
	};

	bool in_stream = link->phases->job->kind;

	if (in_stream && link->reason == GRTRACE_REASON_QUEUE)
		return "is queued";
	if (in_stream && link->reason == GRTRACE_REASON_SHARED)
		return "shares the GPU";
	if (in_stream && link->reason == GRTRACE_REASON_FENCE)
		return names_next ? "waits for the event" : "waits for the event after";
	return verbs[link->reason];
}

/* @next is the link that @link waits for, or NULL. */
static void put_link(FILE *out, const struct grtrace_path_link *link,
		     const struct grtrace_path_link *next)
{
	if (link->reason == GRTRACE_REASON_QUEUE && next &&
	    next->reason == GRTRACE_REASON_SCHEDULER && !next->phases) {
		fputs("waits for the driver to hand it to the hardware", out);
		return;
	}
	fputs(verb_of(link, next && next->phases), out);
	if (next && next->phases && link->reason == GRTRACE_REASON_SHARED &&
	    link->phases->job->kind) {
		fputs(" with the jobs", out);
		put_process(out, next->phases->job);
		fprintf(out, ", the last of which is\n%20s", "");
		put_name(out, next->phases->job);
		return;
	}
	if (next && next->phases) {
		fputs(link->wait			    ? " of " :
		      link->reason == GRTRACE_REASON_SHARED ? " with " :
							      " behind ",
		      out);
		grtrace_job_put_text(out, next->phases->job, link->phases->job);
		return;
	}
	if (link->wait)
		fprintf(out, " %" PRIu64 ":%" PRIu64, link->wait->fence_ctx,
			link->wait->fence_seqno);
	if (next)
		fputs(next->reason == GRTRACE_REASON_SCHEDULER ?
			      " to be signalled" :
			      ", and the trace does not tell why",
		      out);
	else if (link->wait)
		fputs(", which belongs to no job in the trace", out);
}

static void put_piece(FILE *out, const struct grtrace_path_piece *piece)
{
	for (size_t i = 0; i < piece->nr_links && piece->links[i].phases; i++) {
		const struct grtrace_path_link *link = &piece->links[i];

		if (i && link->reason == GRTRACE_REASON_EXEC) {
			fputs(", which executes", out);
			break;
		}
		if (i)
			fprintf(out, ",\n%20swhich ", "");
		put_link(out, link, i + 1 < piece->nr_links ? link + 1 : NULL);
	}
}

static int64_t length_ns(struct line line)
{
	return line.last->to_ns - line.first->from_ns;
}

static void put_run(FILE *out, struct line line)
{
	const struct grtrace_job_phases *first = NULL, *latest = NULL;
	const struct grtrace_path_link *own = line.first->links;
	size_t count = 0;

	for (const struct grtrace_path_piece *piece = line.first; piece <= line.last; piece++) {
		const struct grtrace_job_phases *next =
			piece->nr_links > 1 ? piece->links[1].phases : NULL;

		count += next && next != latest;
		latest = next ?: latest;
		first = first ?: next;
	}
	if (count > 1)
		fprintf(out, "%s behind %zu jobs, the last of which is\n%20s", verb_of(own, true),
			count, "");
	if (count > 1)
		grtrace_job_put_text(out, latest->job, own->phases->job);
	else
		put_link(out, own,
			 &(struct grtrace_path_link){ first, .reason = GRTRACE_REASON_UNKNOWN });
}

static void put_line(FILE *out, struct line line, int64_t origin_ns)
{
	char time[sizeof(struct grtrace_label) + 1];

	snprintf(time, sizeof(time), "%s%s", line.last->inferred ? "~" : "",
		 grtrace_duration_label(length_ns(line)).text);
	fprintf(out, "%7s  %7s  ", grtrace_duration_label(line.first->from_ns - origin_ns).text,
		time);
	if (line.first == line.last)
		put_piece(out, line.first);
	else
		put_run(out, line);
	fputc('\n', out);
}

static struct line line_at(const struct grtrace_path *path, const struct grtrace_path_piece *piece)
{
	const struct grtrace_path_piece *end = path->pieces + path->nr_pieces;
	struct line line = { piece, piece };

	while (path->phases->job->kind && piece->links->reason != GRTRACE_REASON_SHARED &&
	       line.last + 1 < end && line.last[1].links->reason == piece->links->reason &&
	       line.last[1].links->wait == piece->links->wait)
		line.last++;
	if (line.last - piece < MAX_UNMERGED)
		line.last = piece;
	return line;
}

/* Chooses the longest lines, in the order of time. Returns how many. */
static size_t choose_lines(const struct grtrace_path *path, struct line *chosen)
{
	size_t count = 0;

	for (size_t next = 0; next < path->nr_pieces;) {
		size_t shortest = 0;

		chosen[count] = line_at(path, &path->pieces[next]);
		next = chosen[count++].last + 1 - path->pieces;
		if (count <= MAX_LINES)
			continue;
		for (size_t j = 1; j < count; j++) {
			if (length_ns(chosen[j]) <= length_ns(chosen[shortest]))
				shortest = j;
		}
		for (count--; shortest < count; shortest++)
			chosen[shortest] = chosen[shortest + 1];
	}
	return count;
}

void grtrace_path_put_text(FILE *out, const struct grtrace_path *path)
{
	struct line chosen[MAX_LINES + 1];
	int64_t rest_ns = path->phases->to_ns - path->phases->from_ns;
	size_t count = choose_lines(path, chosen), nr_left = path->nr_pieces;

	if (count)
		fprintf(out, "\nCritical path (~: inferred)\n%7s  %7s  WHAT THE JOB DOES\n",
			"START", "TIME");
	for (size_t i = 0; i < count; i++) {
		put_line(out, chosen[i], path->phases->from_ns);
		rest_ns -= length_ns(chosen[i]);
		nr_left -= chosen[i].last + 1 - chosen[i].first;
	}
	if (nr_left)
		fprintf(out, "%7s  %7s  in %zu shorter pieces; --format csv lists all\n", "",
			grtrace_duration_label(rest_ns).text, nr_left);
}
