# SPDX-License-Identifier: GPL-2.0
# Every stream type includes this, so that struct grtrace_ctf_head fits all of them.
$default-clock-type-name: monotonic
$features:
  packet:
    total-size-field-type: u64
    content-size-field-type: u64
    beginning-timestamp-field-type: u64
    end-timestamp-field-type: u64
    discarded-event-records-counter-snapshot-field-type: u64
    sequence-number-field-type: false
  event-record:
    type-id-field-type: u64
    timestamp-field-type: u64
