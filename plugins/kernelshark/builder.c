// SPDX-License-Identifier: GPL-2.0
/*
 * Colours depend on how busy each owner is over the entire trace. So a span first gets the number
 * of its owner in place of a colour, and all waits first go to the lowest level.
 */
#include "plugins/kernelshark/builder.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/array.h"
#include "common/hash.h"
#include "common/macros.h"
#include "plugins/kernelshark/notes.h"

/* Light enough for black text. None is near red, which is for failures. */
static const uint32_t colours[] = {
	0x56a8e8, 0xf0b030, 0x4cc38a, 0xb48ce8, 0x48d0d8,
	0xc8c840, 0xe890d0, 0xb89470, 0x8c98f8, 0x90d860,
};

#define NO_PROCESS_RGB 0xb0b0b0
/* In place of an owner's number. */
#define NO_OWNER UINT32_MAX
/* A tint is an owner too, so that the key has it. This turns one into a pid, and back. */
#define TINT_PID(value) (-1 - (int64_t)(value))

struct process {
	int64_t pid;
	double busy_ns;
	size_t rank;
	UT_hash_handle hh;
};

/* A process on one row. */
struct owner {
	int64_t pid;
	uint32_t number;
	struct process *process;
	struct grtrace_row_owner shown;
	UT_hash_handle hh;
};

/* A row that is being filled. */
struct track {
	size_t index;
	struct owner *owners;
	UT_hash_handle hh;
	char key[];
};

struct builder {
	struct grtrace_track_sink sink;
	struct grtrace_shark_rows *rows;
	struct track *tracks;
	struct process *processes;
	struct grtrace_note_writer notes;
	/* What is left of the latest slice, out of which its parts are cut. */
	struct piece {
		struct track *track;
		int kind;
		struct grtrace_layer_span span;
		bool was_cut;
	} rest;
};

static void *checked(struct builder *builder, void *memory)
{
	if (!memory && !builder->sink.err)
		builder->sink.err = grtrace_fail_memory();
	return memory;
}

#define COPY_ASCII(to, text) grtrace_copy_ascii(to, sizeof(to), text, false)

static struct track *find_track(struct builder *builder, const struct grtrace_track *track)
{
	char key[512], *end = mempcpy(key, &track->group.pid, sizeof(track->group.pid));
	struct grtrace_shark_rows *rows = builder->rows;
	struct grtrace_shark_row *row;
	struct track *found;

	if (track->group.pid < 0)
		end = mempcpy(end, track->group.name, strnlen(track->group.name, 200));
	*end++ = '\0';
	end = mempcpy(end, track->name, strnlen(track->name, 200));
	found = grtrace_hash_find(builder->tracks, key, end - key);
	if (found)
		return found;
	row = checked(builder, grtrace_array_add(rows->rows, rows->nr_rows));
	found = row ? checked(builder, grtrace_hash_add(builder->tracks, key, key, end - key)) :
		      NULL;
	if (!found)
		return NULL;
	found->index = row->number = rows->nr_rows - 1;
	row->order = track->order;
	row->is_context = track->is_context;
	COPY_ASCII(row->name, track->title ?: track->name);
	COPY_ASCII(row->detail, track->subtitle ?: track->group.name);
	COPY_ASCII(row->caveat, track->caveat);
	return found;
}

static struct owner *find_owner(struct builder *builder, struct track *track,
				struct grtrace_track_owner is, enum grtrace_tint tint)
{
	int64_t pid = tint ? TINT_PID(tint) : MAX(is.pid, -1);
	struct process *process;
	struct owner *owner = grtrace_hash_find(track->owners, &pid, sizeof(pid));
	char label[sizeof(owner->shown.label)];

	if (owner)
		return owner;
	process = checked(builder, grtrace_hash_get(builder->processes, pid, &pid, sizeof(pid)));
	owner = process ?
			checked(builder, grtrace_hash_add(track->owners, pid, &pid, sizeof(pid))) :
			NULL;
	if (!owner)
		return NULL;
	owner->number = HASH_COUNT(track->owners) - 1;
	owner->process = process;
	snprintf(label, sizeof(label), pid < 0 ? "%.18s" : "%.18s %" PRId64, is.name,
		 grtrace_track_owner_pid(is));
	COPY_ASCII(owner->shown.label, tint ? grtrace_tints[tint].name : label);
	return owner;
}

static int layer_of(enum grtrace_style style)
{
	static const int layers[] = {
		[GRTRACE_STYLE_ACTIVE] = GRTRACE_LAYER_ACTIVE,
		[GRTRACE_STYLE_PRESENT] = GRTRACE_LAYER_ACTIVE,
		[GRTRACE_STYLE_UNSURE] = GRTRACE_LAYER_UNSURE,
		[GRTRACE_STYLE_EVICTED] = GRTRACE_LAYER_EVICTED,
		[GRTRACE_STYLE_WAITING] = GRTRACE_LAYER_WAITING,
		[GRTRACE_STYLE_QUEUED] = GRTRACE_LAYER_QUEUED,
	};

	return layers[style];
}

/* After a failure the piece has no track. */
static struct piece piece_of(struct builder *builder, const struct grtrace_slice *slice)
{
	const struct grtrace_track *track = slice->track;
	int64_t offset_ns = builder->rows->clock_offset_ns;
	struct piece piece = {
		find_track(builder, track->waits_for ?: track), layer_of(slice->style),
		.span = { .from_ns = MAX(slice->from_ns + offset_ns, 0),
			  .to_ns = MAX(slice->to_ns + offset_ns, 0),
			  .rgb = NO_OWNER,
			  .failed = slice->failed,
			  .pale = slice->style == GRTRACE_STYLE_PRESENT && !slice->tint }
	};
	struct owner *owner = NULL;

	if (piece.track && (slice->tint || slice->owner.name || track->group.pid >= 0))
		owner = find_owner(builder, piece.track,
				   slice->owner.name ? slice->owner : track->group, slice->tint);
	if (owner)
		piece.span.rgb = owner->number;
	if (owner && slice->style == GRTRACE_STYLE_ACTIVE)
		owner->process->busy_ns += (double)(slice->to_ns - slice->from_ns);
	if (piece.track)
		piece.span.note = grtrace_note_add(&builder->notes, slice, piece.track->index,
						   piece.kind >= GRTRACE_LAYER_WAITING);
	return piece;
}

/* A pale span, such as a queue, is cut to the selected time: its events outside are not known. */
static void add(struct builder *builder, struct piece piece)
{
	const struct grtrace_interval *selected = &builder->rows->selected;

	if (piece.span.pale) {
		piece.span.from_ns = MAX(piece.span.from_ns, selected->from_ns);
		piece.span.to_ns = MIN(piece.span.to_ns, selected->to_ns);
	}
	if (piece.track && piece.span.from_ns <= piece.span.to_ns && !builder->sink.err)
		builder->sink.err = grtrace_layer_add(
			&builder->rows->rows[piece.track->index].layers[piece.kind], piece.span);
}

static void add_flag(struct builder *builder, struct piece piece)
{
	piece.kind = GRTRACE_LAYER_FAILED;
	piece.span.from_ns = piece.span.to_ns;
	piece.span.pale = false;
	add(builder, piece);
}

/* Adds what is left of the latest slice, up to @to_ns. */
static void add_rest(struct builder *builder, int64_t to_ns)
{
	struct piece piece = builder->rest;

	piece.span.to_ns = MIN(piece.span.to_ns, to_ns);
	if (piece.span.from_ns < piece.span.to_ns || !piece.was_cut)
		add(builder, piece);
}

static int64_t on_slice(struct grtrace_track_sink *sink, const struct grtrace_slice *slice)
{
	struct builder *builder = (struct builder *)sink;
	struct piece piece = piece_of(builder, slice);

	if (slice->failed)
		add_flag(builder, piece);
	if (!slice->is_part) {
		add_rest(builder, INT64_MAX);
		builder->rest = piece;
		return 0;
	}
	/* An eviction is drawn over its slice. Any other part takes the slice's place. */
	if (piece.kind != GRTRACE_LAYER_EVICTED) {
		builder->rest.was_cut = true;
		add_rest(builder, piece.span.from_ns);
		builder->rest.span.from_ns = piece.span.to_ns;
	}
	add(builder, piece);
	return 0;
}

static void on_instant(struct grtrace_track_sink *sink, const struct grtrace_slice *instant)
{
	struct builder *builder = (struct builder *)sink;
	struct piece piece = piece_of(builder, instant);

	if (instant->sign)
		piece.kind = instant->sign == GRTRACE_SIGN_LINE ? GRTRACE_LAYER_LINES :
								  GRTRACE_LAYER_LABELS;
	if (instant->failed)
		add_flag(builder, piece);
	if (!instant->failed || instant->from_ns < instant->to_ns)
		add(builder, piece);
}

static void caption_value(void *caption, const struct grtrace_arg *arg)
{
	grtrace_caption_add(caption, "%s %s", arg->name, grtrace_cell_label(arg->cell).text);
}

static void caption_values(struct grtrace_caption *caption, const void *values)
{
	grtrace_args_walk(*(const struct grtrace_args *)values, caption_value, caption);
}

/* A sample is a box with its values. It runs to the trace's end, and the next one covers it. */
static void on_counter(struct grtrace_track_sink *sink, const struct grtrace_counter_sample *sample)
{
	struct builder *builder = (struct builder *)sink;
	int64_t end_ns = builder->rows->recorded.to_ns - builder->rows->clock_offset_ns;
	const struct grtrace_slice slice = { .track = sample->track,
					     .from_ns = sample->time_ns,
					     .to_ns = MAX(end_ns, sample->time_ns),
					     .style = GRTRACE_STYLE_PRESENT,
					     .caption = caption_values,
					     .subject = &sample->values };

	add(builder, piece_of(builder, &slice));
}

struct grtrace_track_sink *grtrace_row_builder_open(struct grtrace_shark_rows *rows)
{
	struct builder *builder = calloc(1, sizeof(*builder));

	if (!builder) {
		grtrace_fail_memory();
		return NULL;
	}
	*builder = (struct builder){ { on_slice, on_instant, on_counter, .compact = true },
				     .rows = rows };
	if (!grtrace_note_writer_open(&builder->notes, rows))
		return &builder->sink;
	free(builder);
	return NULL;
}

static int busiest_first(const struct process *a, const struct process *b)
{
	if ((a->pid < 0) != (b->pid < 0))
		return a->pid < 0 ? 1 : -1;
	return a->pid < 0 ? GRTRACE_COMPARE(b->pid, a->pid) :
			    GRTRACE_COMPARE(b->busy_ns, a->busy_ns);
}

static int by_rank(const struct owner *a, const struct owner *b)
{
	return GRTRACE_COMPARE(a->process->rank, b->process->rank);
}

/* Colours the spans of one layer, and moves waits to their owners' levels. */
static int colour_layer(struct grtrace_shark_row *row, int kind, const size_t *places)
{
	struct grtrace_layer given = row->layers[kind];
	int err = 0;

	row->layers[kind] = (struct grtrace_layer){ 0 };
	for (size_t i = 0; !err && i < given.nr_spans; i++) {
		struct grtrace_layer_span span = given.spans[i];
		size_t place = span.rgb == NO_OWNER ? 0 : places[span.rgb];
		int level = kind < GRTRACE_LAYER_WAITING ? 0 : (int)(place % GRTRACE_WAIT_LEVELS);

		span.rgb = span.rgb == NO_OWNER ? NO_PROCESS_RGB : row->owners[place].rgb;
		err = grtrace_layer_add(&row->layers[kind + level], span);
	}
	grtrace_layer_free(&given);
	return err;
}

static int finish_row(struct grtrace_shark_row *row, struct track *track)
{
	/* For each owner's number, its place in the row's list. */
	size_t *places = calloc(HASH_COUNT(track->owners) + 1, sizeof(*places));
	int err = 0;

	row->owners = calloc(HASH_COUNT(track->owners) + 1, sizeof(*row->owners));
	if (!places || !row->owners) {
		free(places);
		return grtrace_fail_memory();
	}
	HASH_SORT(track->owners, by_rank);
	for (struct owner *owner = track->owners; owner; owner = owner->hh.next) {
		owner->shown.rgb = owner->pid < 0 ?
					   NO_PROCESS_RGB :
					   colours[owner->process->rank % ARRAY_SIZE(colours)];
		if (owner->pid < -1)
			owner->shown.rgb = grtrace_tints[TINT_PID(owner->pid)].rgb;
		places[owner->number] = row->nr_owners;
		row->owners[row->nr_owners++] = owner->shown;
	}
	/* From the top, so that a wait which has moved up is not coloured again. */
	for (int kind = GRTRACE_NR_LAYERS - 1; !err && kind >= 0; kind--)
		err = colour_layer(row, kind, places);
	for (int kind = 0; !err && kind < GRTRACE_NR_LAYERS; kind++)
		err = grtrace_layer_finish(&row->layers[kind]);
	free(places);
	return err;
}

static int by_order(const void *left, const void *right)
{
	const struct grtrace_shark_row *a = left, *b = right;

	return GRTRACE_COMPARE(a->order, b->order) ?: strverscmp(a->name, b->name);
}

static void sort_rows(struct grtrace_shark_rows *rows)
{
	for (size_t first = 0, end = 0; first < rows->nr_rows; first = ++end) {
		while (end < rows->nr_rows && rows->rows[end].order)
			end++;
		qsort(rows->rows + first, end - first, sizeof(*rows->rows), by_order);
	}
}

int grtrace_row_builder_close(struct grtrace_track_sink *sink, int err)
{
	struct builder *builder = (struct builder *)sink;
	int notes_err = grtrace_note_writer_close(&builder->notes);
	size_t rank = 0;

	add_rest(builder, INT64_MAX);
	err = err ?: sink->err ?: notes_err;
	/* The busiest processes are the first to get colours, so theirs differ. */
	HASH_SORT(builder->processes, busiest_first);
	for (struct process *process = builder->processes; process; process = process->hh.next)
		process->rank = rank++;
	for (struct track *track = builder->tracks; track; track = track->hh.next) {
		err = err ? err : finish_row(&builder->rows->rows[track->index], track);
		GRTRACE_HASH_FREE(track->owners);
	}
	sort_rows(builder->rows);
	GRTRACE_HASH_FREE(builder->tracks);
	GRTRACE_HASH_FREE(builder->processes);
	free(builder);
	return err;
}
