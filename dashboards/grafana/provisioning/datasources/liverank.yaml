# The dashboards know these data sources by their uids.
apiVersion: 1
datasources:
  - name: Prometheus
    uid: liverank-prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    jsonData:
      timeInterval: 15s # Prometheus's scrape_interval

  # Needs the plugin grafana-clickhouse-datasource, and the user in clickhouse/grafana-user.xml.
  - name: ClickHouse
    uid: liverank-clickhouse
    type: grafana-clickhouse-datasource
    access: proxy
    jsonData:
      host: clickhouse
      port: 9000
      protocol: native
      defaultDatabase: liverank
      username: grafana
    secureJsonData:
      password: $GRAFANA_CLICKHOUSE_PASSWORD

  - name: Pyroscope
    uid: liverank-pyroscope
    type: grafana-pyroscope-datasource
    access: proxy
    url: http://pyroscope:4040
