# After a change: promtool test rules alerts.test.yml
groups:
  - name: unoarena
    rules:
      - alert: ArenaNotFound
        expr: absent(up{job="unoarena"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: Prometheus knows of no process of the arena.
          action: Start the arena, or its web role. Check that the URL under http_sd_configs answers.

      - alert: ArenaProcessDown
        expr: up{job="unoarena"} == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.role }} at {{ $labels.instance }} does not answer.
          action: Read its log and start it again. If it runs, check that Prometheus can reach its --metrics address.

      - alert: ArenaProcessNotReady
        expr: unoarena_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The {{ $labels.role }} at {{ $labels.instance }} cannot work.
          action: Its /readyz says why. Check that the database is up and that its disk has room.

      - alert: ArenaNoWorker
        expr: max(unoarena_processes{kind="worker"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No worker is running, so no match is played.
          action: Run unoarena serve --role worker. Tournaments then go on where they were.

      # A scheduler does the counting, so its own absence shows as no count at all.
      - alert: ArenaRoleMissing
        expr: >-
          max by (kind) (unoarena_processes{kind!="worker"}) == 0
          or (absent(unoarena_processes{kind="scheduler"}) and on () min(unoarena_ready) == 1)
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No process has the role {{ $labels.kind }}.
          action: Run unoarena serve --role {{ $labels.kind }}.

      # An arena that takes no uploads needs no worker for `hosted`.
      - alert: ArenaQueueUnattended
        expr: >-
          max by (queue) (unoarena_queue_workers{queue!="hosted"}) == 0
          and on () max(unoarena_processes{kind="worker"}) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker takes the {{ $labels.queue }} queue.
          action: Run unoarena serve --role worker --queues {{ $labels.queue }}, or check the broker.

      # A task that has spent its retries rests for ten minutes.
      - alert: ArenaTasksFailing
        expr: sum by (queue) (increase(unoarena_tasks_total{outcome="failed"}[12m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Tasks of the {{ $labels.queue }} queue keep failing.
          action: The workers' logs say why, and so does Flower.

      - alert: ArenaTournamentStalled
        expr: max(unoarena_tournament_stall_seconds) > 300
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A running tournament has had no result for over five minutes.
          action: unoarena tournament show NAME says what it waits for. Then check the broker and the workers' logs.

      - alert: ArenaScheduleMissed
        expr: max(unoarena_schedule_delay_seconds) > 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A tournament is due and has not started.
          action: Check that the broker is up and a worker is running. The tournament then starts by itself.

      - alert: ArenaArbiterLagging
        expr: rate(unoarena_arbiter_lag_seconds_sum[2m]) > 0.5
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The arbiter at {{ $labels.instance }} is behind its own timer over half the time.
          action: Bots are not charged for it, but games are slow. Give it a core of its own, or add an arbiter.

      - alert: ArenaForfeitSurge
        expr: >-
          sum(increase(unoarena_forfeits_total[10m])) > 20
          and sum(rate(unoarena_forfeits_total[10m])) > 0.1 * sum(rate(unoarena_games_total[10m]))
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of games are ending in a forfeit.
          action: unoarena tournament show NAME says whose. If many bots are late, pause it and check the network.
