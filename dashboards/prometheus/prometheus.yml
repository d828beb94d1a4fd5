global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts look for this job's name. List every process here, front ends too.
  - job_name: liverank
    static_configs:
      - targets: ["liverank:9464"]
