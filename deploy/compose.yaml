# Every role in a container of its own, on PostgreSQL and Redis, with Prometheus, Grafana and
# Flower.
# Copy env.example to .env, fill it in, and run: docker compose up --detach --build

x-environment: &environment
  UNOARENA_DATABASE_URL: postgresql://arena:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/arena
  UNOARENA_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
  UNOARENA_PUBLIC_HOST: ${UNOARENA_PUBLIC_HOST:?set it in .env}
  UNOARENA_SITE: ${SITE:-public}
  UNOARENA_SITE_URL: ${SITE_URL:-http://127.0.0.1:8050}
  UNOARENA_METRICS: 0.0.0.0:9400
  UNOARENA_LOG_FORMAT: json

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-role: &role
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      LANGUAGES: ${LANGUAGES-c cpp go java javascript rust}
  environment: *environment
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  # Each connected bot takes an open file.
  ulimits:
    nofile: {soft: 65536, hard: 65536}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}
  healthcheck:
    test:
      - CMD
      - python
      - -IS
      - -c
      - >-
        import http.client as h, os;
        c = h.HTTPConnection('127.0.0.1', os.environ['UNOARENA_METRICS'].rpartition(':')[2], timeout=4);
        c.request('GET', '/readyz');
        r = c.getresponse();
        print(r.read().decode());
        raise SystemExit(r.status != 200)
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  arbiter:
    <<: *role
    command: [unoarena, serve, --role, arbiter]
    environment:
      <<: *environment
      UNOARENA_GRPC: 0.0.0.0:50051
      # Workers and house bots come over the containers' own network. A second arbiter needs an
      # address that authors' bots can reach too: see docs/guides/operating.md.
      UNOARENA_ADVERTISE: arbiter
    ports: ["50051:50051"]
    # It holds admin.token, by which `docker compose exec arbiter unoarena ...` is the admin.
    volumes: ["arbiter:/data"]

  worker:
    <<: *role
    command: [unoarena, serve, --role, worker]
    # Docker's default profiles stop bubblewrap from making its namespaces. With these three lines
    # taken out, uploads are refused and all else works.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined

  scheduler:
    <<: *role
    command: [unoarena, serve, --role, scheduler]

  web:
    <<: *role
    command: [unoarena, serve, --role, web]
    environment:
      <<: *environment
      UNOARENA_HTTP: 0.0.0.0:8050
    ports: ["${SITE_ADDRESS:-127.0.0.1:8050}:8050"]

  house-bots:
    <<: *role
    command: [unoarena, serve, --role, house-bots]

  flower:
    <<: *role
    command: [celery, -A, unoarena_workers.app, flower]
    environment:
      UNOARENA_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
      FLOWER_ADDRESS: 0.0.0.0
      FLOWER_PORT: 5555
      FLOWER_BASIC_AUTH: admin:${FLOWER_PASSWORD:?set it in .env}
    ports: ["127.0.0.1:5555:5555"]
    healthcheck:
      test:
        - CMD
        - python
        - -IS
        - -c
        - >-
          import http.client as h, os;
          c = h.HTTPConnection('127.0.0.1', os.environ['FLOWER_PORT'], timeout=4);
          c.request('GET', '/healthcheck');
          raise SystemExit(c.getresponse().status != 200)
      interval: 10s
      timeout: 5s
      start_period: 60s

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_USER: arena
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 256mb
    stop_grace_period: 60s
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, arena]
      interval: 5s

  redis:
    <<: *service
    image: redis:7
    # Lost tasks are sent again, so nothing is saved.
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it in .env}
      - --maxmemory-policy
      - noeviction
      - --save
      - ""
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command: [--config.file=/etc/prometheus/in-compose.yml, --storage.tsdb.path=/prometheus]
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]
      interval: 10s

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/unoarena.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      PROMETHEUS_URL: http://prometheus:9090
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    healthcheck:
      test: [CMD, wget, -Y, "off", -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 60s

volumes:
  arbiter:
  postgres:
  prometheus:
  grafana:
