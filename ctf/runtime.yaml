# SPDX-License-Identifier: GPL-2.0
# Events for the tracer of any runtime. grtrace-tracers(7) explains them. All ones means unknown.
event-record-types:
  process_info:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - rank: u32
        - comm: text
        - host: text
  gpu_info:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - device_id: u32
        - index: u32
        - pci_address: text
        - uuid: text
        - model: text
  records_dropped:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - count: u64
  tracer_warning:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - message: text

  # The two ends of a range share a pid and a range_id. They may be in different streams.
  range_begin:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - tid: u32
        - range_id: u64
        - name: text
  range_end:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - range_id: u64
  mark:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - tid: u32
        - name: text

  event_record:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - device_id: u32
        - stream_id: u64
        - correlation_id: u64
        - event_id: u64
  event_wait:
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - device_id: u32
        - stream_id: u64
        - correlation_id: u64
        - event_id: u64
        - on_stream_id: u64
        - on_correlation_id: u64

  # Between the begin and the end of an activity.
  work_stream:
    payload-field-type:
      class: structure
      members:
        - stream_id: u64

  # Gives name_id its meaning for the rest of this stream, or until it is defined again.
  name_definition:
    payload-field-type:
      class: structure
      members:
        - name_id: u32
        - name: text
  # Each of these is a complete span, at the time of its start.
  cuda_api:
    payload-field-type:
      class: structure
      members:
        - name_id: u32
        - duration_ns: u64
        - pid: u32
        - correlation_id: u64
        - tid: u32
        - error: u32
  gpu_kernel:
    payload-field-type:
      class: structure
      members:
        - name_id: u32
        - duration_ns: u64
        - pid: u32
        - correlation_id: u64
        - device_id: u32
        - stream_id: u64
        - graph_id: u32
        - grid_x: u64
        - grid_y: u32
        - grid_z: u32
        - workgroup_x: u32
        - workgroup_y: u32
        - workgroup_z: u32
        - lds: u32
        - scr: u32
        - vgpr: u32
        - group_id: u64
  gpu_copy:
    payload-field-type:
      class: structure
      members:
        - name_id: u32
        - duration_ns: u64
        - pid: u32
        - correlation_id: u64
        - device_id: u32
        - stream_id: u64
        - graph_id: u32
        - bytes: u64
        - from_agent: u32
        - to_agent: u32
  gpu_fill:
    payload-field-type:
      class: structure
      members:
        - name_id: u32
        - duration_ns: u64
        - pid: u32
        - correlation_id: u64
        - device_id: u32
        - stream_id: u64
        - graph_id: u32
        - bytes: u64
