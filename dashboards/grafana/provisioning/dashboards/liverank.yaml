apiVersion: 1
providers:
  - name: liverank
    folder: liverank
    type: file
    options:
      path: /etc/grafana/dashboards
