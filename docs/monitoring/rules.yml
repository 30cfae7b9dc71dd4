# Prometheus rules for the console and for services. The relay's are in docs/relay.md.
groups:
  - name: amends
    rules:
      - alert: AmendsConsoleIsDown
        expr: absent(amends_console_lag_seconds)
        for: 2m
        annotations:
          summary: No console is being scraped, so no case sends an alert.
      - alert: AmendsConsoleIsBehind
        expr: max(amends_console_lag_seconds) > 60
        for: 5m
        annotations:
          summary: What the console shows is over a minute old.
      - alert: AmendsAlertsAreNotTaken
        expr: max(amends_console_oldest_alert_seconds) > 600
        annotations:
          summary: An endpoint has not taken an alert for ten minutes.
      - alert: AmendsAlertEndpointIsFailing
        expr: max by (endpoint) (amends_console_alert_endpoint_failing) > 0
        for: 5m
        annotations:
          summary: "{{ $labels.endpoint }} takes no alerts. The console's overview says why."
      - alert: AmendsCasesAreOverdue
        expr: max(amends_console_cases_overdue) > 0
        annotations:
          summary: "{{ $value }} cases are past their deadlines."
      - alert: AmendsRecoveryIsSlow
        expr: max(amends_console_oldest_compensating_seconds) > 3600
        annotations:
          summary: A saga has been compensating for over an hour.
      - alert: AmendsEffectIsUnconfirmed
        expr: max(amends_console_oldest_unconfirmed_seconds) > 900
        annotations:
          summary: The outcome of a call has been unknown for fifteen minutes.
      - alert: AmendsEventsAreOverdue
        expr: max(amends_console_sagas_silent) > 0
        for: 5m
        annotations:
          summary: "{{ $value }} sagas wait for a service that says nothing."
      - alert: AmendsServiceIsBehind
        expr: max by (job) (amends_oldest_due_seconds) > 60
        for: 10m
        annotations:
          summary: "{{ $labels.job }} has work in Postgres that has waited over a minute for a worker."
      - alert: AmendsBacklogIsFull
        expr: max by (job, worker) (amends_backlog_full) == 1
        for: 5m
        annotations:
          summary: "The backlog of {{ $labels.worker }} in {{ $labels.job }} is full. Its new events last only as long as Kafka retains them."
      - alert: AmendsConsumerIsBehind
        expr: max by (job, topic) (amends_consumer_lag_seconds) > 60
        for: 10m
        annotations:
          summary: "{{ $labels.job }} is over a minute behind on {{ $labels.topic }}."
