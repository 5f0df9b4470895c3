%YAML 1.2
# SPDX-License-Identifier: GPL-2.0
# barectf makes the serializers and the metadata from this. grtrace-tracers(7) explains the events.
--- !<tag:barectf.org,2020/3/config>
options:
  code-generation:
    prefix: barectf
trace:
  environment:
    grtrace_schema: 1
  type:
    $include: [types.yaml]
    native-byte-order: little-endian
    clock-types:
      monotonic:
        description: CLOCK_MONOTONIC
        frequency: 1000000000
        origin-is-unix-epoch: false
        $c-type: uint64_t
    $features:
      magic-field-type: u32
      uuid-field-type: false
      data-stream-type-id-field-type: u64
    data-stream-types:
      # CUDA's events are of this type too.
      rocm:
        $include: [packet.yaml, profile.yaml, runtime.yaml]
        event-record-types:
          hip_api_begin: &call_begin
            payload-field-type:
              class: structure
              members:
                - cid: u32
                - pid: u32
                - tid: u32
                - args: text
                - retval: text
                - correlation_id: u64
          hip_api_end: &call_end
            payload-field-type:
              class: structure
              members:
                - tid: u32
          hip_function_name: &function_name
            payload-field-type:
              class: structure
              members:
                - correlation_id: u64
                - name: text
          hsa_begin: *call_begin
          hsa_end: *call_end
          hsa_function_name: *function_name
          kfd_begin: *call_begin
          kfd_end: *call_end
          kfd_function_name: *function_name
          hip_activity_begin:
            payload-field-type:
              class: structure
              members:
                - device_id: u32
                - queue_id: u64
                - name: text
                - correlation_id: u64
                - pid: u32
                - kernel_name: text
                - bytes: u64
          hip_activity_end:
            payload-field-type:
              class: structure
              members:
                - correlation_id: u64
          hsa_activity:
            payload-field-type:
              class: structure
              members:
                - pid: u32
                - index: u64
                - name: text
                - correlation_id: u64
                - bytes: u64
          hsa_activity_end:
            payload-field-type:
              class: structure
              members:
                - index: u64
          kernel_event_begin:
            payload-field-type:
              class: structure
              members:
                - dispatch: u32
                - gpu_id: u32
                - queue_id: u32
                - queue_index: u64
                - pid: u32
                - tid: u32
                - grd: u32
                - wgr: u32
                - lds: u32
                - scr: u32
                - vgpr: u32
                - sgpr: u32
                - fbar: u32
                - sig: u64
                - obj: u64
                - kernel_name: text
                - dispatch_time: u64
                - complete_time: u64
          kernel_event_end:
            payload-field-type:
              class: structure
              members:
                - dispatch: u32
                - gpu_id: u32
          metrics_table:
            payload-field-type:
              class: structure
              members:
                - metrics_names:
                    field-type: {class: dynamic-array, element-field-type: text}
          metrics_values:
            payload-field-type:
              class: structure
              members:
                - dispatch: u32
                - gpu_id: u32
                - metrics:
                    field-type: {class: dynamic-array, element-field-type: u64}
