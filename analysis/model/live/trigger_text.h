/* SPDX-License-Identifier: GPL-2.0 */
/* The words for what triggered a flight recording. */
#ifndef GRTRACE_MODEL_LIVE_TRIGGER_TEXT_H
#define GRTRACE_MODEL_LIVE_TRIGGER_TEXT_H

#include "analysis/model/live/flight.h"
#include "common/sentence.h"

/* Names are in these as they are, so escape them. The first says only whom it is about. */
struct grtrace_sentence grtrace_trigger_name(const struct grtrace_trigger *trigger);
struct grtrace_sentence grtrace_trigger_describe(const struct grtrace_trigger *trigger);

#endif
