# Each alert is quiet at one time and fires at a later one.
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: every target goes
    interval: 1m
    input_series:
      - series: up{job="unoarena", role="worker", instance="a:9400"}
        values: 1x4 stale
    alert_rule_test:
      - {alertname: ArenaNotFound, eval_time: 4m, exp_alerts: []}
      - alertname: ArenaNotFound
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical, job: unoarena}
            exp_annotations:
              summary: Prometheus knows of no process of the arena.
              action: Start the arena, or its web role. Check that the URL under http_sd_configs answers.

  - name: a restart passes, and a death does not
    interval: 1m
    input_series:
      - series: up{job="unoarena", role="worker", instance="a:9400"}
        values: 1 0 1 1 0x5
    alert_rule_test:
      - {alertname: ArenaProcessDown, eval_time: 1m, exp_alerts: []}
      - alertname: ArenaProcessDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: unoarena, role: worker, instance: "a:9400"}
            exp_annotations:
              summary: The worker at a:9400 does not answer.
              action: Read its log and start it again. If it runs, check that Prometheus can reach its --metrics address.

  - name: starting passes, and an outage does not
    interval: 1m
    input_series:
      - series: unoarena_ready{job="unoarena", role="worker", instance="a:9400"}
        values: 0 1 1 1 0x5
    alert_rule_test:
      - {alertname: ArenaProcessNotReady, eval_time: 0m, exp_alerts: []}
      - alertname: ArenaProcessNotReady
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, job: unoarena, role: worker, instance: "a:9400"}
            exp_annotations:
              summary: The worker at a:9400 cannot work.
              action: Its /readyz says why. Check that the database is up and that its disk has room.

  - name: the last worker goes
    interval: 1m
    input_series:
      - series: unoarena_processes{kind="worker"}
        values: 2 1 1 1 0x5
      - series: unoarena_processes{kind="web"}
        values: 0x9
    alert_rule_test:
      - {alertname: ArenaNoWorker, eval_time: 3m, exp_alerts: []}
      - alertname: ArenaNoWorker
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker is running, so no match is played.
              action: Run unoarena serve --role worker. Tournaments then go on where they were.

  - name: the arbiter goes
    interval: 1m
    input_series:
      - series: unoarena_processes{kind="arbiter"}
        values: 1x3 0x5
      - series: unoarena_processes{kind="scheduler"}
        values: 1x9
    alert_rule_test:
      - {alertname: ArenaRoleMissing, eval_time: 3m, exp_alerts: []}
      - alertname: ArenaRoleMissing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, kind: arbiter}
            exp_annotations:
              summary: No process has the role arbiter.
              action: Run unoarena serve --role arbiter.

  - name: no count means no scheduler, unless the database is down
    interval: 1m
    input_series:
      - series: unoarena_ready{job="unoarena", role="worker", instance="a:9400"}
        values: 0x3 1x5
    alert_rule_test:
      - {alertname: ArenaRoleMissing, eval_time: 3m, exp_alerts: []}
      - alertname: ArenaRoleMissing
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, kind: scheduler}
            exp_annotations:
              summary: No process has the role scheduler.
              action: Run unoarena serve --role scheduler.

  - name: results stop
    interval: 1m
    input_series:
      - series: unoarena_tournament_stall_seconds
        values: 0+60x9
    alert_rule_test:
      - {alertname: ArenaTournamentStalled, eval_time: 5m, exp_alerts: []}
      - alertname: ArenaTournamentStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A running tournament has had no result for over five minutes.
              action: unoarena tournament show NAME says what it waits for. Then check the broker and the workers' logs.

  - name: a start is overdue
    interval: 1m
    input_series:
      - series: unoarena_schedule_delay_seconds
        values: 0 1 0 0+60x6
    alert_rule_test:
      - {alertname: ArenaScheduleMissed, eval_time: 4m, exp_alerts: []}
      - alertname: ArenaScheduleMissed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A tournament is due and has not started.
              action: Check that the broker is up and a worker is running. The tournament then starts by itself.

  - name: lag rises from a tenth of the time to three quarters
    interval: 1m
    input_series:
      - series: unoarena_arbiter_lag_seconds_sum{job="unoarena", role="arbiter", instance="a:9400"}
        values: 0+6x10 105+45x10
    alert_rule_test:
      - {alertname: ArenaArbiterLagging, eval_time: 10m, exp_alerts: []}
      - alertname: ArenaArbiterLagging
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: unoarena, role: arbiter, instance: "a:9400"}
            exp_annotations:
              summary: The arbiter at a:9400 is behind its own timer over half the time.
              action: Bots are not charged for it, but games are slow. Give it a core of its own, or add an arbiter.

  - name: many forfeits matter only as a large share of the games
    interval: 1m
    input_series:
      - series: unoarena_forfeits_total{reason="late"}
        values: 0+30x40
      - series: unoarena_games_total{variant="zelda"}
        values: 0+1000x20 20100+100x19
    alert_rule_test:
      - {alertname: ArenaForfeitSurge, eval_time: 20m, exp_alerts: []}
      - alertname: ArenaForfeitSurge
        eval_time: 38m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a tenth of games are ending in a forfeit.
              action: unoarena tournament show NAME says whose. If many bots are late, pause it and check the network.

  - name: a few forfeits are no surge, whatever their share
    interval: 1m
    input_series:
      - series: unoarena_forfeits_total{reason="late"}
        values: 0+1x20 30+10x19
      - series: unoarena_games_total{variant="zelda"}
        values: 0+1x20 30+10x19
    alert_rule_test:
      - {alertname: ArenaForfeitSurge, eval_time: 20m, exp_alerts: []}
      - alertname: ArenaForfeitSurge
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Over a tenth of games are ending in a forfeit.
              action: unoarena tournament show NAME says whose. If many bots are late, pause it and check the network.

  - name: the last worker of a queue leaves it
    interval: 1m
    input_series:
      - {series: 'unoarena_processes{kind="worker"}', values: 1x10}
      - {series: 'unoarena_queue_workers{queue="hosted"}', values: 0x10}
      - {series: 'unoarena_queue_workers{queue="play"}', values: 1x4 0x5}
    alert_rule_test:
      - {alertname: ArenaQueueUnattended, eval_time: 4m, exp_alerts: []}
      - alertname: ArenaQueueUnattended
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, queue: play}
            exp_annotations:
              summary: No worker takes the play queue.
              action: Run unoarena serve --role worker --queues play, or check the broker.

  - name: one failed task passes, and a run of them does not
    interval: 1m
    input_series:
      - {series: 'unoarena_tasks_total{queue="ratings", outcome="failed"}', values: 0 1x29 2+1x30}
    alert_rule_test:
      - {alertname: ArenaTasksFailing, eval_time: 20m, exp_alerts: []}
      - alertname: ArenaTasksFailing
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, queue: ratings}
            exp_annotations:
              summary: Tasks of the ratings queue keep failing.
              action: The workers' logs say why, and so does Flower.
