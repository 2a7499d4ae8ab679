# Prometheus rules for ebuckets-server, scraped by redis_exporter with --script expiry.lua.
groups:
  - name: ebuckets-expiry
    rules:
      - alert: ExpiryIsLate
        expr: redis_script_values{key="expiry_lag_p99_us"} > 100000
        for: 5m
        annotations:
          summary: One expiration in a hundred comes more than 100 ms late

      # Lag is known only of what has been removed, so it says nothing while removal has stopped.
      - alert: ExpiryIsStuck
        expr: redis_script_values{key="expiry_backlog_age_ms"} > 1000
        for: 1m
        annotations:
          summary: Something has been dead for over a second and is still in memory

      - alert: KeysWithoutTTL
        expr: >
          sum without (key) (redis_script_values{key="expiry_untimed_keys"})
          / sum without (key) (redis_script_values{key=~"expiry_(untimed|tracked)_keys"})
          > 0.5
        for: 30m
        annotations:
          summary: More than half of all keys have no TTL

      - alert: RoutedStreamDisplaced
        expr: increase(redis_script_values{key="expiry_route_displacements"}[15m]) > 0
        annotations:
          summary: A routed stream was overwritten, and has been started again
