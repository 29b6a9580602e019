# For an arena whose site is on this machine: prometheus --config.file=prometheus.yml
global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  # The site lists every process of the arena, on any machine, each with its role as a label.
  - job_name: unoarena
    http_sd_configs:
      - url: http://127.0.0.1:8050/prometheus/targets
        refresh_interval: 10s
        # For a private site, the token of an account that is made for this:
        # authorization: {credentials: TOKEN}
