apiVersion: 1
providers:
  - name: unoarena
    type: file
    options:
      path: /etc/grafana/dashboards
