# Alert rules for berth, for one cluster. docs/monitoring.md says what to do about each.
groups:
  - name: berth
    rules:
      - alert: BerthHasNoLeader
        expr: absent(berth_leader == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica of berth schedules, or none can be scraped.
      - alert: BerthHasSeveralLeaders
        expr: sum(berth_leader) > 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} replicas of berth schedule at once, and may give out the same room."
      - alert: BerthRestarts
        expr: changes(process_start_time_seconds[30m]) > 2 and on (job, instance) berth_build_info
        labels: {severity: warning}
        annotations:
          summary: "berth at {{ $labels.instance }} has restarted {{ $value }} times in half an hour."
      - alert: BerthConfigRefused
        expr: max(berth_config_refused) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: berth's configuration is invalid. Older settings are in force, and a replica that restarts will not come up.
      - alert: BerthWritesFail
        # The three that are left out are routine: a deleted object, a stale version, and backing off.
        expr: sum by (resource, code) (rate(berth_write_errors_total{code!~"404|409|429"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "berth's writes to {{ $labels.resource }} fail, with code {{ $labels.code }}."
      - alert: BerthBindsBackUp
        expr: max(berth_pending_writes{kind="bind"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of berth's binds wait for the API server."
      - alert: BerthBindsStall
        expr: max(berth_stalled_binds) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The API server keeps throttling or failing {{ $value }} of berth's binds, whose room stays idle."
      - alert: BerthDecidesSlowly
        expr: histogram_quantile(0.99, sum by (le) (rate(berth_pass_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: berth takes over a second for one in a hundred passes.
      - alert: BerthHasPartialGangs
        # Longer than eviction.healTimeout, after which berth releases them if other work waits for their room.
        expr: max(berth_partial_gangs) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} gangs hold room without their minimum."
      - alert: BerthEvictedInVain
        expr: sum(increase(berth_futile_evictions_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: Pods were evicted for a gang that never started.
      - alert: BerthLosesMuchWork
        expr: sum(rate(berth_queue_lost_gpu_seconds_total[6h])) > 0.1 * max(berth_cluster_accelerators)
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Evictions have destroyed over a tenth of the last six hours' GPU time.
      - alert: BerthQueueIsStarved
        expr: max by (queue, resource) (berth_queue_used < 0.5 * berth_queue_deserved and berth_queue_used < 0.5 * berth_queue_share)
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "Queue {{ $labels.queue }} has under half of the {{ $labels.resource }} that it is promised and wants."
