// SPDX-License-Identifier: GPL-2.0
#include "analysis/model/stock/pool.h"

#include <sys/param.h>

#include "analysis/model/stock/job_table.h"

/* A thread takes its id just before it queues, so two jobs may swap places within these limits. */
#define SWAP_IDS 64
#define SWAP_NS 100000000
/* No scheduler takes jobs faster than one in this time. */
#define FASTEST_JOB_NS 100
/* The scheduler lowers its count of jobs at most this long before it writes the done event. */
#define COUNT_OFF_NS 20000
#define NR_RECENT 64

/* The latest jobs of a mixed pool that have been passed on, in the order of their ends. */
struct stock_recent {
	struct {
		int64_t commit_ns;
		int64_t end_ns;
		int group;
	} jobs[NR_RECENT];
	size_t count;
	/* The buffer holds every job that ended after this time. */
	int64_t since_ns;
};

static uint64_t id_of(const struct stock_job *job)
{
	return job->links[STOCK_BY_ID].low;
}

/* An entity has a separate entry for each ring name that it uses. */
static struct stock_context *member_of(struct grtrace_stock *stock, const struct stock_job *job)
{
	return stock_context_of(stock, stock_member_tag(stock_entity(job), job->name));
}

static bool contradicts_ids(const struct grtrace_stock *stock, const struct stock_ring *pool,
			    uint64_t id)
{
	int64_t since_ns = stock->now_ns - pool->top_id_ns;

	if (id > pool->top_id)
		return id - pool->top_id > SWAP_IDS + (uint64_t)MAX(since_ns, 0) / FASTEST_JOB_NS;
	return pool->top_id - id >= SWAP_IDS || since_ns > SWAP_NS || id + 2 < pool->first_id;
}

void stock_pool_add_id(struct grtrace_stock *stock, struct stock_job *job, uint64_t id)
{
	enum grtrace_stock_kind kind = stock->record->kind;
	struct stock_ring *pool = stock_pool_of(job);
	struct stock_context *member = member_of(stock, job);
	const struct stock_job *twin = stock_find(stock, STOCK_BY_ID, job->name->id, id);

	pool->has_duplicate_ids |= twin && stock_entity(twin) != stock_entity(job) &&
				   !twin->entity == !job->entity;
	pool->mixed |= pool->has_duplicate_ids;
	job->has_id = true;
	if (kind != GRTRACE_STOCK_QUEUE && kind != GRTRACE_STOCK_AMDGPU_CS)
		return;
	/* A new entity has reused the address. */
	if (member->has_id && id <= member->last_id) {
		member->has_id = false;
		member->group = 0;
	}
	job->has_earlier = member->has_id;
	job->earlier_id = member->last_id;
	job->earlier_ns = member->last_id_ns;
	member->has_id = true;
	member->last_id = id;
	member->last_id_ns = stock->now_ns;
	if (pool->has_ids)
		pool->mixed |= contradicts_ids(stock, pool, id);
	else
		pool->first_id = id;
	if (!pool->has_ids || id > pool->top_id) {
		pool->top_id = id;
		pool->top_id_ns = stock->now_ns;
	}
	pool->has_ids = true;
}

void stock_pool_commit_id(struct grtrace_stock *stock, const struct stock_job *job)
{
	struct stock_context *member = member_of(stock, job);

	/* The trace has the submit of the entity's previous job, so this job's submit is missing. */
	stock->has_gaps |= !stock_saw(job, GRTRACE_SUBMIT) && member->committed_queued;
	member->committed_queued = stock_saw(job, GRTRACE_SUBMIT);
	member->committed_id = id_of(job);
}

bool stock_is_first_in_entity(struct grtrace_stock *stock, const struct stock_job *job)
{
	return !job->has_earlier || member_of(stock, job)->committed_id >= job->earlier_id;
}

bool stock_serves_hardware(const struct stock_ring *pool)
{
	/* A driver that makes a scheduler for each context gives them a name that tells no engine. */
	bool names_engine = stock_real_name(pool->name)->engine != GRTRACE_ENGINE_UNKNOWN;

	if (pool->serves_entities || (pool->is_amdgpu && !pool->device[0]))
		return true;
	if (!pool->concurrent && !pool->mixed)
		return false;
	return pool->names_timeline || (names_engine && !pool->device[0]);
}

void stock_pool_end_proven(struct stock_ring *ring, const struct stock_job *job)
{
	struct stock_ring *pool = ring->pool;
	uint64_t entity = stock_entity(job);
	int64_t commit_ns = job->at_ns[GRTRACE_COMMIT];

	pool->nr_proven += !ring->used;
	ring->used = true;
	if (commit_ns == GRTRACE_UNKNOWN || !entity)
		return;
	/* A queue that passes to a new owner never has the old owner's jobs again. */
	if (ring->last_entity && ring->last_entity != entity && (job->has_signal || job->kthread)) {
		pool->serves_entities |= ring->entity_before == entity ||
					 commit_ns < ring->last_end_ns;
		ring->entity_before = ring->last_entity;
	}
	ring->last_entity = entity;
	if (pool->last_proven && pool->last_proven != ring) {
		pool->concurrent |= ring->last_end_ns != GRTRACE_UNKNOWN ||
				    commit_ns < pool->last_proven->last_end_ns;
	}
	pool->last_proven = ring;
}

static int root_of(struct grtrace_stock *stock, int group)
{
	struct stock_group *groups = stock->groups;

	/* Each step also halves the path. */
	for (; groups[group].parent; group = groups[group].parent) {
		if (groups[groups[group].parent].parent)
			groups[group].parent = groups[groups[group].parent].parent;
	}
	return group;
}

/* Returns 0, for no group, once there are too many. */
static int group_of(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_context *member;

	if (!job->group && stock_entity(job) && job->name) {
		member = member_of(stock, job);
		if (!member->group && stock->nr_groups < STOCK_GROUPS - 1)
			member->group = ++stock->nr_groups;
		job->group = member->group;
	}
	return root_of(stock, job->group);
}

static void unite(struct grtrace_stock *stock, int a, int b)
{
	const struct stock_group *groups = stock->groups;

	if (!a || !b || a == b)
		return;
	/* The group that had a row first keeps it. */
	if (groups[a].number && (!groups[b].number || groups[a].number < groups[b].number))
		stock->groups[b].parent = a;
	else
		stock->groups[a].parent = b;
}

/* Returns the only job that can have taken the id before @job's on the same scheduler, or NULL. */
static struct stock_job *sole_predecessor(struct grtrace_stock *stock, struct stock_job *job)
{
	uint64_t name = job->name->id, id = id_of(job) - 1;
	struct stock_job *found = NULL;

	for (struct stock_job *other = stock_find(stock, STOCK_BY_ID, name, id); other;
	     other = stock_find_next(other, STOCK_BY_ID)) {
		int64_t submit_ns = other->at_ns[GRTRACE_SUBMIT];

		if (other->has_earlier && other->earlier_id == job->earlier_id)
			continue;
		if (submit_ns != GRTRACE_UNKNOWN && (submit_ns < job->earlier_ns - SWAP_NS / 10 ||
						     submit_ns > job->at_ns[GRTRACE_END]))
			continue;
		if (found)
			return NULL;
		found = other;
	}
	return found;
}

static void join_groups(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_job *other;
	int ours, theirs;

	/* The job with the skipped id must be in the trace, and not yet passed on. */
	if (!job->has_earlier || id_of(job) - job->earlier_id < 2 ||
	    job->earlier_ns < stock->span.since_ns || job->earlier_ns <= job->ring->passed_on_ns)
		return;
	other = sole_predecessor(stock, job);
	ours = group_of(stock, job);
	theirs = other ? group_of(stock, other) : 0;
	if (!ours || !theirs)
		return;
	/* If events are missing, the true predecessor may be too. Then three jobs must show it. */
	if (stock->groups[ours].candidate != theirs)
		stock->groups[ours].votes = 0;
	stock->groups[ours].candidate = theirs;
	if (ours != theirs && (!stock->has_gaps || ++stock->groups[ours].votes >= 3))
		unite(stock, ours, theirs);
}

/* Whether the scheduler counted no other job at a time when the pool's last job was on its ring. */
static bool left_out_last(const struct stock_ring *pool, const struct stock_job *job)
{
	int64_t submit_ns = job->at_ns[GRTRACE_SUBMIT];

	if (job->on_ring == 1)
		return pool->last_end_ns > stock_ready_ns(job) + COUNT_OFF_NS;
	/* The count may be of credits, of which one job takes several. */
	return job->on_ring && job->found_idle && pool->last_commit_ns != GRTRACE_UNKNOWN &&
	       pool->last_commit_ns < submit_ns && pool->last_end_ns > submit_ns + COUNT_OFF_NS;
}

void stock_pool_end(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_ring *pool = job->ring;
	uint64_t entity = stock_entity(job);
	bool in_sequence = job->has_id && id_of(job) - pool->ended_id + 2 <= 4;

	if (pool->last_entity && pool->last_entity != entity && !in_sequence &&
	    left_out_last(pool, job))
		pool->mixed = true;
	/* A job that the driver skips ends at once. Any other overtaker ran elsewhere. */
	if (job->passer && stock_entity(job->passer) != entity &&
	    (job->passer->on_ring == 1 || !job->passer->ended_in_run))
		pool->mixed = true;
	pool->last_entity = entity;
	pool->last_commit_ns = job->at_ns[GRTRACE_COMMIT];
	pool->ended_id = id_of(job);
	if (pool->mixed && job->has_id)
		join_groups(stock, job);
}

struct ahead {
	int count;
	/* These describe the job that ended last. */
	int64_t end_ns;
	int group;
};

static void add_ahead(struct ahead *ahead, int64_t end_ns, int group)
{
	if (!ahead->count++)
		*ahead = (struct ahead){ 1, end_ns, group };
}

/* Finds the job ahead of @job. If undecided, returns false and gives the last of @job's group. */
static bool find_ahead(struct grtrace_stock *stock, struct stock_job *job, struct ahead *own)
{
	const struct stock_recent *recent = job->ring->recent;
	int64_t commit_ns = job->at_ns[GRTRACE_COMMIT];
	struct ahead all = { .end_ns = GRTRACE_UNKNOWN };
	int group = group_of(stock, job);

	*own = all;
	/* These jobs were on some ring when @job was committed. */
	for (size_t back = 1; back <= MIN(recent->count, NR_RECENT); back++) {
		size_t at = (recent->count - back) % NR_RECENT;
		int theirs = root_of(stock, recent->jobs[at].group);

		if (recent->jobs[at].end_ns < commit_ns)
			break;
		if (recent->jobs[at].commit_ns > commit_ns)
			continue;
		add_ahead(&all, recent->jobs[at].end_ns, theirs);
		if (group && theirs == group)
			add_ahead(own, recent->jobs[at].end_ns, theirs);
	}
	if (job->on_ring && own->count >= job->on_ring - 1)
		return true;
	/* The rest holds only if every job that may have been ahead of it is known. */
	if (stock->has_gaps || recent->since_ns >= commit_ns || job->stray_ns >= commit_ns)
		return false;
	if (own->end_ns == all.end_ns)
		return true;
	if (!stock_serves_hardware(job->ring) || all.count != job->on_ring - 1)
		return false;
	*own = all;
	unite(stock, group, all.group);
	return true;
}

static void place_in_mix(struct grtrace_stock *stock, struct stock_job *job)
{
	struct ahead ahead;
	bool decided = find_ahead(stock, job, &ahead);

	job->at_ns[GRTRACE_START] = MAX(stock_ready_ns(job), ahead.end_ns);
	job->rough_start = false;
	job->batched = decided && ahead.end_ns > stock_ready_ns(job) &&
		       job->at_ns[GRTRACE_END] - ahead.end_ns < STOCK_SAME_INTERRUPT_NS;
	/* If each entity has a queue of its own, other entities' jobs may have run meanwhile. */
	job->shared = !decided;
	if (!decided && job->on_ring && stock_serves_hardware(job->ring))
		job->at_ns[GRTRACE_START] = GRTRACE_UNKNOWN;
	job->placed_apart = true;
}

/* Returns the next job to end, if it may be in the same batch as @job. */
static struct stock_job *next_in_batch(const struct stock_job *job)
{
	struct stock_job *next = job->held ? TAILQ_NEXT(job, age) : NULL;
	int64_t end_ns = job->at_ns[GRTRACE_END];

	if (!next || next->ring != job->ring || next->at_ns[GRTRACE_COMMIT] > end_ns ||
	    next->at_ns[GRTRACE_END] - end_ns > STOCK_SAME_INTERRUPT_NS)
		return NULL;
	return next;
}

/* A batch is marked only if its jobs are in one row, and each starts at the previous end. */
static void choose_row(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_job *next = next_in_batch(job);

	if (!job->row)
		job->row = group_of(stock, job);
	if (!next)
		return;
	if (stock_saw(next, GRTRACE_COMMIT))
		place_in_mix(stock, next);
	if (next->at_ns[GRTRACE_START] == job->at_ns[GRTRACE_END])
		next->row = job->row;
	if (!stock_saw(next, GRTRACE_START) && !job->batched && stock_serves_hardware(job->ring))
		job->at_ns[GRTRACE_START] = GRTRACE_UNKNOWN;
}

static void add_recent(struct stock_recent *recent, const struct stock_job *job, int group)
{
	size_t at = recent->count++ % NR_RECENT;

	if (recent->count > NR_RECENT)
		recent->since_ns = recent->jobs[at].end_ns;
	recent->jobs[at].commit_ns = job->at_ns[GRTRACE_COMMIT];
	recent->jobs[at].end_ns = job->at_ns[GRTRACE_END];
	recent->jobs[at].group = group;
}

void stock_pool_settle(struct grtrace_stock *stock, struct stock_job *job)
{
	struct stock_ring *pool = job->ring;
	bool ended = stock_saw(job, GRTRACE_END);

	if (pool->mixed && !pool->recent) {
		pool->recent = stock_allocate(stock, sizeof(*pool->recent));
		if (pool->recent)
			pool->recent->since_ns = pool->passed_on_ns;
	}
	if (ended)
		pool->passed_on_ns = job->at_ns[GRTRACE_END];
	if (!pool->recent)
		return;
	if (ended && stock_saw(job, GRTRACE_COMMIT) && !job->placed_apart)
		place_in_mix(stock, job);
	if (ended)
		add_recent(pool->recent, job, group_of(stock, job));
	choose_row(stock, job);
}
