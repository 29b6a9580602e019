# For compose.yaml, where the site is the service web.
global:
  scrape_interval: 10s
  evaluation_interval: 10s

rule_files: [alerts.yml]

scrape_configs:
  # The site lists every process of the arena, on any machine, each with its role as a label.
  - job_name: unoarena
    http_sd_configs:
      - url: http://web:8050/prometheus/targets
        refresh_interval: 10s
        # For a private site, the token of an account that is made for this:
        # authorization: {credentials: TOKEN}
