# SPDX-License-Identifier: GPL-2.0
# What profiles have beyond the tracer's events. grtrace-export(1) explains them.
event-record-types:
  kernel_details:
    payload-field-type:
      class: structure
      members:
        - dispatch: u32
        - gpu_id: u32
        - correlation_id: u64
        - stream_id: u64
        - grid_x: u32
        - grid_y: u32
        - grid_z: u32
        - workgroup_x: u32
        - workgroup_y: u32
        - workgroup_z: u32
        - accum_vgpr: u32
        - evicted_ns: u64
  metrics_reals:
    payload-field-type:
      class: structure
      members:
        - dispatch: u32
        - gpu_id: u32
        - metrics:
            field-type:
              class: dynamic-array
              # barectf would pass one that is not aligned through an integer.
              element-field-type: {class: real, size: 64, alignment: 64}
  copy_details:
    payload-field-type:
      class: structure
      members:
        - index: u64
        - from_agent: u32
        - to_agent: u32
        - stream_id: u64
        - device_id: u32
        - queue_id: u64
        - tid: u32
  marker_begin: &named_begin
    payload-field-type:
      class: structure
      members:
        - pid: u32
        - tid: u32
        - name: text
        - correlation_id: u64
  marker_end: &named_end
    payload-field-type:
      class: structure
      members:
        - tid: u32
  other_api_begin: *named_begin
  other_api_end: *named_end
