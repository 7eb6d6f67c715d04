# Prometheus with the alerts, and Grafana with the dashboard, for this machine's own browser.
x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

services:
  prometheus:
    <<: *service
    image: prom/prometheus:v3.13.3
    volumes:
      - ./compose/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/rules/alerts.yml:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:13.2.3
    env_file: [monitoring/grafana/grafana.conf]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?run make secrets}
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./monitoring/grafana/datasource.yml:/etc/grafana/provisioning/datasources/datasource.yml:ro
      - ./monitoring/grafana/provider.yml:/etc/grafana/provisioning/dashboards/provider.yml:ro
      - ./monitoring/grafana/stepnote.json:/etc/grafana/dashboards/stepnote.json:ro
      - grafana:/var/lib/grafana

volumes:
  prometheus:
  grafana:
