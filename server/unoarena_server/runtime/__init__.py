"""What every process of an arena needs: settings, logs, metrics, a heartbeat and TLS."""
