// SPDX-License-Identifier: GPL-2.0
/* Hands each event to its part of the model, and keeps the KCQs and the totals. */
#include <stdio.h>
#include <sys/param.h>

#include "analysis/model/capacity.h"
#include "analysis/model/queues/state.h"
#include "common/array.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/names.h"

/* How amdgpu's compute rings are named. */
#define KCQ_PREFIX "comp_"

int grtrace_queues_init(struct grtrace_queues *queues)
{
	*queues = (struct grtrace_queues){ .state = calloc(1, sizeof(*queues->state)) };
	return queues->state ? 0 : grtrace_fail_memory();
}

static struct grtrace_kcq *get_kcq(struct grtrace_queues *queues, const char *device,
				   const char *ring)
{
	struct grtrace_kcq *kcq;

	for (size_t i = 0; i < queues->nr_kcqs; i++) {
		kcq = &queues->kcqs[i];
		if (!strcmp(kcq->is.ring, ring) && !strcmp(kcq->is.device, device))
			return kcq;
	}
	kcq = grtrace_array_add(queues->kcqs, queues->nr_kcqs);
	if (!kcq)
		return NULL;
	grtrace_kfd_record_init(&kcq->is);
	snprintf(kcq->is.device, sizeof(kcq->is.device), "%s", device);
	snprintf(kcq->is.ring, sizeof(kcq->is.ring), "%s", ring);
	return kcq;
}

static int add_kcq(struct grtrace_queues *queues, const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;
	struct grtrace_kcq *kcq;

	queues->totals.kcq_enables += record->op == GRTRACE_KFD_OP_ENABLE;
	queues->totals.kcq_maps += record->op == GRTRACE_KFD_OP_MAP && !entry->existing;
	if (!record->ring[0])
		return 0;
	kcq = get_kcq(queues, record->device, record->ring);
	if (!kcq)
		return grtrace_fail_memory();
	if (!entry->existing || kcq->is.me == GRTRACE_UNKNOWN)
		kcq->is = *record;
	kcq->existing |= entry->existing;
	kcq->maps += record->op == GRTRACE_KFD_OP_MAP && !entry->existing;
	kcq->unmaps += record->op == GRTRACE_KFD_OP_UNMAP;
	return 0;
}

static void count(struct grtrace_kfd_totals *totals, const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;

	if (entry->event == GRTRACE_KFD_MQD && !entry->existing && record->op < GRTRACE_KFD_NR_OPS)
		totals->mqd_ops[record->op]++;
	if (entry->event == GRTRACE_KFD_MAP) {
		totals->runlists += record->scope == GRTRACE_KFD_SCOPE_ALL;
		totals->mes_maps += record->via == GRTRACE_KFD_VIA_MES;
	}
	if (entry->event == GRTRACE_KFD_DOORBELL) {
		totals->doorbells_allocated += record->op == GRTRACE_KFD_OP_ALLOCATE &&
					       !record->status;
		totals->kernel_doorbell_writes += record->op == GRTRACE_KFD_OP_WRITE;
	}
	totals->kernel_queues_made += entry->event == GRTRACE_KFD_KERNEL_QUEUE &&
				      record->op == GRTRACE_KFD_OP_INIT && !record->status;
	totals->signals += entry->event == GRTRACE_KFD_SIGNAL;
}

static int add_entry(struct grtrace_queues *queues, const struct grtrace_kfd_entry *entry)
{
	const struct grtrace_kfd_record *record = &entry->record;

	if (grtrace_repeats_add(&queues->repeats, &queues->state->times, record->time_ns))
		return 0;
	count(&queues->totals, entry);
	if (record->cause == GRTRACE_KFD_CAUSE_EXIT && record->pid != GRTRACE_UNKNOWN)
		grtrace_evictions_close(queues, record->pid, record->time_ns);
	if (entry->event == GRTRACE_KFD_MAP && !record->status)
		grtrace_evictions_overtake(queues, record);
	queues->state->has_mqds |= entry->event == GRTRACE_KFD_MQD;
	switch (entry->event) {
	case GRTRACE_KFD_EVICT:
	case GRTRACE_KFD_RESTORE:
		return grtrace_evictions_add(queues, entry);
	case GRTRACE_KFD_KCQ:
		return add_kcq(queues, entry);
	case GRTRACE_KFD_FAULT:
		return grtrace_array_push(queues->faults, queues->nr_faults, *record);
	default:
		return grtrace_queue_lifecycle_add(queues, entry);
	}
}

static int add_job(struct grtrace_queues *queues, const struct grtrace_event *event)
{
	struct grtrace_kcq *kcq;

	if (!grtrace_starts(event->names.ring, KCQ_PREFIX) ||
	    grtrace_repeats_add(&queues->repeats, &queues->state->times,
				event->field[GRTRACE_FIELD_TIME]))
		return 0;
	kcq = get_kcq(queues, event->names.device, event->names.ring);
	if (!kcq)
		return grtrace_fail_memory();
	queues->state->jobs_lack_device |= !event->names.device[0];
	kcq->jobs++;
	queues->totals.kcq_jobs++;
	return 0;
}

static int check_limits(const struct grtrace_queues *queues)
{
	return grtrace_capacity_check(GRTRACE_CAPACITY_QUEUES, queues->nr_queues) ?:
		       grtrace_capacity_check(GRTRACE_CAPACITY_LIVE_QUEUES, queues->state->nr_live) ?:
		       grtrace_capacity_check(GRTRACE_CAPACITY_EVICTED, queues->state->nr_open) ?:
		       grtrace_capacity_check(GRTRACE_CAPACITY_KCQS, queues->nr_kcqs);
}

static int add_event(struct grtrace_queues *queues, const struct grtrace_event *event)
{
	struct grtrace_queues_state *state = queues->state;
	struct grtrace_kfd_entry entry;

	if (event->type <= GRTRACE_EVENT_KFD && !event->from_stock)
		state->last_ns = MAX(state->last_ns, event->field[GRTRACE_FIELD_TIME]);
	if (event->type == GRTRACE_EVENT_COMPLETE) {
		state->sees_jobs = true;
		state->sees_stock_jobs |= event->from_stock && event->names.ring[0];
		return add_job(queues, event);
	}
	if (event->type == GRTRACE_EVENT_OTHER && !state->has_native)
		return grtrace_probed_add(&state->probed, event);
	if (event->type == GRTRACE_EVENT_LOST)
		grtrace_amdkfd_forget(&state->probed);
	if (event->type == GRTRACE_EVENT_TSG)
		return grtrace_tsgs_add(&queues->nvidia, event, &queues->repeats);
	if (event->type != GRTRACE_EVENT_KFD)
		return 0;
	state->has_native |= !event->existing;
	entry = (struct grtrace_kfd_entry){ .event = event->kfd_event,
					    .record = *event->kfd,
					    .tid = event->tid,
					    .existing = event->existing };
	return add_entry(queues, &entry);
}

int grtrace_queues_add(void *queues, const struct grtrace_event *event)
{
	int err = add_event(queues, event);

	return err ? err : check_limits(queues);
}

static void note_what_it_sees(struct grtrace_queues_state *state,
			      const struct grtrace_source *source)
{
	const struct grtrace_probed *probed = &state->probed;
	unsigned int thinning = source->thinning.told.possible;
	bool native = (state->has_native || source->traces_kfd) && !source->thinning.began_off &&
		      !(thinning & (GRTRACE_THIN_KFD | GRTRACE_THIN_OFF));

	state->sees_native |= native;
	state->sees_existing |= source->begun && (source->traces_kfd || source->no_modules);
	state->sees_evictions |= native || probed->has_kprobes;
	state->sees_mqds |= native ? (source->marked ? source->level >= GRTRACE_LEVEL_NORMAL :
						       state->has_mqds) :
				     probed->has_functions;
	state->sees_verbose |= native && source->level == GRTRACE_LEVEL_VERBOSE &&
			       !(thinning & GRTRACE_THIN_RATE_LIMIT);
	state->sees_jobs |= source->marked && !source->no_modules && source->level;
}

int grtrace_queues_end_input(struct grtrace_queues *queues, const struct grtrace_source *source)
{
	struct grtrace_queues_state *state = queues->state;
	struct grtrace_probed *probed = &state->probed;
	int err = grtrace_probed_finish(probed);

	for (size_t i = 0; !err && !state->has_native && i < probed->nr_entries; i++) {
		err = add_entry(queues, &probed->entries[i]);
		err = err ? err : check_limits(queues);
	}
	if (err)
		return err;
	note_what_it_sees(state, source);
	queues->only_ttm_evictions |= probed->has_stock && !state->has_native &&
				      !probed->has_kprobes;
	queues->damaged_stock_events += probed->damaged_stock;
	if (source->mono)
		state->last_ns = MAX(state->last_ns, source->last_stamp_ns);
	grtrace_evictions_close(queues, GRTRACE_UNKNOWN,
				MAX(state->last_ns, state->times.current.to_ns));
	if (source->workload_ns)
		queues->workload_ns = source->workload_ns;
	free(probed->entries);
	*probed = (struct grtrace_probed){ .nr_before = probed->nr_before };
	state->has_native = state->has_mqds = false;
	state->last_ns = 0;
	return grtrace_input_times_end(&state->times) ?:
		       grtrace_input_times_end(&queues->nvidia.times);
}

static void split_latency(struct grtrace_queue *queue)
{
	bool logged = queue->requested_ns >= 0 && queue->created_ns >= queue->requested_ns;

	queue->create_ns = logged ? queue->created_ns - queue->requested_ns :
				    queue->create_kernel_ns;
	if (logged && queue->create_kernel_ns >= 0)
		queue->create_runtime_ns = MAX(queue->create_ns - queue->create_kernel_ns, 0);
	if (queue->created_ns == GRTRACE_UNKNOWN)
		queue->created_ns = queue->ioctl_ns;
}

static int64_t birth_ns(const struct grtrace_queue *queue)
{
	if (queue->unborn)
		return queue->first_ns;
	return queue->ioctl_ns >= 0 ? queue->ioctl_ns : queue->created_ns;
}

/* Those whose creation was not seen came before all others. */
static int by_creation(const void *left, const void *right)
{
	const struct grtrace_queue *a = *(struct grtrace_queue *const *)left;
	const struct grtrace_queue *b = *(struct grtrace_queue *const *)right;
	int64_t a_ns = birth_ns(a), b_ns = birth_ns(b);

	return a_ns != b_ns ? GRTRACE_COMPARE(a_ns, b_ns) : GRTRACE_COMPARE(a->number, b->number);
}

static int by_queue_and_count(const void *left, const void *right)
{
	const struct grtrace_dispatches *a = left, *b = right;

	return GRTRACE_COMPARE((uint64_t)a->number, (uint64_t)b->number)	   ?:
		       GRTRACE_COMPARE(a->pid, b->pid)				   ?:
		       GRTRACE_COMPARE(b->tally->dispatches, a->tally->dispatches) ?:
		       strcmp(a->tally->name, b->tally->name);
}

static void put_in_order(struct grtrace_queues *queues)
{
	for (size_t i = 0; i < queues->nr_queues; i++) {
		split_latency(queues->queues[i]);
		queues->queues[i]->number = (int64_t)i;
	}
	grtrace_array_sort(queues->queues, queues->nr_queues, by_creation);
	for (size_t i = 0; i < queues->nr_queues; i++)
		queues->queues[i]->number = (int64_t)i + 1;
	for (size_t i = 0; i < queues->nr_dispatches; i++) {
		struct grtrace_dispatches *row = &queues->dispatches[i];

		row->number = row->queue ? row->queue->number : GRTRACE_UNKNOWN;
	}
	grtrace_array_sort(queues->dispatches, queues->nr_dispatches, by_queue_and_count);
}

/* None seen is none only if the inputs would have shown one. */
static void doubt(int64_t *count, bool would_show)
{
	if (!*count && !would_show)
		*count = GRTRACE_UNKNOWN;
}

void grtrace_queues_count(struct grtrace_queues *queues)
{
	struct grtrace_kfd_totals *totals = &queues->totals;

	totals->user_queues = totals->existing_queues = totals->failed_creations = 0;
	for (size_t i = 0; i < queues->nr_queues; i++) {
		totals->user_queues += !queues->queues[i]->is.status &&
				       !queues->queues[i]->maybe_twice;
		totals->failed_creations += !!queues->queues[i]->is.status;
		totals->existing_queues += queues->queues[i]->existing;
	}
	doubt(&totals->existing_queues, queues->state->sees_existing);
	doubt(&totals->failed_creations, queues->state->sees_evictions);
	if (totals->dispatches != GRTRACE_UNKNOWN)
		totals->dispatches = 0;
	for (size_t i = 0; i < queues->nr_dispatches; i++)
		totals->dispatches += queues->dispatches[i].tally->dispatches;
}

static void doubt_totals(struct grtrace_queues *queues, const struct grtrace_quality *quality)
{
	const struct grtrace_queues_state *state = queues->state;
	struct grtrace_kfd_totals *totals = &queues->totals;
	bool sees_jobs = state->sees_jobs &&
			 (state->sees_stock_jobs || !strstr(quality->untraced, "sched")) &&
			 !quality->filtered && !(quality->thinning.ways & GRTRACE_THIN_JOBS);

	for (int op = 0; op < GRTRACE_KFD_NR_OPS; op++)
		doubt(&totals->mqd_ops[op], state->sees_mqds);
	doubt(&totals->runlists, state->sees_native || state->sees_mqds);
	doubt(&totals->mes_maps, state->sees_native || state->sees_mqds);
	/* Jobs alone show only those that were used. */
	for (size_t i = 0; i < queues->nr_kcqs; i++)
		totals->kcqs += queues->kcqs[i].existing || queues->kcqs[i].maps;
	doubt(&totals->kcqs, false);
	doubt(&totals->kcq_enables, state->sees_mqds);
	doubt(&totals->kcq_maps, state->sees_native && state->sees_mqds);
	doubt(&totals->kcq_jobs, sees_jobs);
	for (size_t i = 0; i < queues->nr_kcqs; i++)
		doubt(&queues->kcqs[i].jobs, sees_jobs && !state->jobs_lack_device);
	doubt(&totals->kernel_queues_made, state->sees_mqds);
	doubt(&totals->doorbells_allocated, state->sees_native && state->sees_mqds);
	doubt(&totals->kernel_doorbell_writes, state->sees_verbose);
	doubt(&totals->signals, state->sees_verbose);
	for (size_t i = 0; i < queues->nr_queues; i++) {
		doubt(&queues->queues[i]->maps, state->sees_native);
		doubt(&queues->queues[i]->updates, state->sees_evictions);
	}
}

int grtrace_queues_finish(struct grtrace_queues *queues, const struct grtrace_runtime *runtime,
			  const struct grtrace_quality *quality)
{
	int err = grtrace_evictions_finish(queues);

	if (!err)
		err = grtrace_queues_join(queues, runtime);
	if (err)
		return err;
	put_in_order(queues);
	doubt_totals(queues, quality);
	/* Below level 3 a log has no launches; it then has no queues either. */
	queues->totals.dispatches = runtime->nr_queues ? 0 : GRTRACE_UNKNOWN;
	grtrace_queues_count(queues);
	return 0;
}

void grtrace_queues_free(struct grtrace_queues *queues)
{
	for (size_t i = 0; i < queues->nr_queues; i++)
		free(queues->queues[i]);
	free(queues->queues);
	free(queues->evictions);
	free(queues->dispatches);
	free(queues->kcqs);
	free(queues->faults);
	grtrace_tsgs_free(&queues->nvidia);
	grtrace_kernels_free(&queues->kernels);
	if (queues->state) {
		free(queues->state->live);
		free(queues->state->open);
		free(queues->state->probed.entries);
		grtrace_amdkfd_forget(&queues->state->probed);
		free(queues->state->times.earlier);
	}
	free(queues->state);
}
