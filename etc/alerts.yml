# SPDX-License-Identifier: GPL-2.0
# Prometheus's alert rules for 'grtrace stats'. They need a scrape at least once a minute.
groups:
  - name: grtrace
    rules:
      # The last term keeps a file that is no longer written from looking like a hang.
      - alert: GpuRingStalled
        expr: >
          grtrace_ring_jobs_in_flight > 0
          and increase(grtrace_ring_jobs_total[3m]) == 0
          and on (job, instance) increase(grtrace_observed_seconds_total[3m]) > 0
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.ring }} of {{ $labels.device }} on {{ $labels.instance }} has jobs and completes none"

      - alert: GpuJobTimeout
        expr: increase(grtrace_gpu_errors_total{kind="timeout"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A GPU job timed out on {{ $labels.instance }}"

      - alert: GpuReset
        expr: increase(grtrace_gpu_errors_total{kind="reset"}[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "A GPU or one of its rings was reset on {{ $labels.instance }}"

      # amdgpu and KFD may both report one fault.
      - alert: GpuFault
        expr: >
          sum without (kind) (increase(grtrace_gpu_errors_total{kind="fault"}[10m])) > 0
          or increase(grtrace_kfd_faults_total[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "A GPU had a VM fault on {{ $labels.instance }}"

      - alert: GpuXidError
        expr: increase(grtrace_gpu_errors_total{kind="xid"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "NVIDIA's driver reported an Xid error on {{ $labels.instance }}"

      # These two leave out suspends, checkpoints and faults, which are not caused by memory.
      - alert: KfdEvictionStorm
        expr: >
          sum without (trigger)
          (rate(grtrace_kfd_evictions_total{trigger=~"svm|userptr|ttm|unknown"}[3m])) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "KFD evicts processes {{ $value | printf \"%.1f\" }} times a second on {{ $labels.instance }}"

      - alert: KfdLongEvictions
        expr: >
          sum without (trigger)
          (rate(grtrace_kfd_evicted_seconds_total{trigger=~"svm|userptr|ttm|unknown"}[3m])) > 0.1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Processes on {{ $labels.instance }} lose {{ $value | printf \"%.2f\" }} s each second to evictions"

      - alert: GrtraceNotCounting
        expr: grtrace_attached == 0 or increase(grtrace_observed_seconds_total[3m]) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "grtrace's statistics have stopped on {{ $labels.instance }}, so its other alerts cannot fire"
