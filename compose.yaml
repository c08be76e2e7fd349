# Put COORDINATION_PUBLIC_URL and POSTGRES_PASSWORD in .env, with any other settings.
# See docs/production.md.
x-coordination: &coordination
  build: .
  restart: unless-stopped
  volumes: [keys:/data]
  env_file: .env
  environment:
    COORDINATION_PUBLIC_URL: ${COORDINATION_PUBLIC_URL:?the https address that agents will use}
    COORDINATION_LOG_REQUESTS: "true"
    DATABASE_URL: postgres://coordination:${POSTGRES_PASSWORD:?letters and digits}@postgres/coordination
    REDIS_URL: redis://redis/0
    # The port is published on loopback only, so just the host's proxy can name the client.
    FORWARDED_ALLOW_IPS: "*"

services:
  web:
    <<: *coordination
    command: coordination serve --host 0.0.0.0 --workers 2
    ports: ["127.0.0.1:8000:8000"]
    stop_grace_period: 15s
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8000/healthz').raise_for_status()"]
      interval: 5s
      retries: 24
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_started }

  worker:
    <<: *coordination
    command: celery -A coordination.celery worker --concurrency 4
    depends_on:
      web: { condition: service_healthy }

  beat:
    <<: *coordination
    command: celery -A coordination.celery beat
    depends_on:
      web: { condition: service_healthy }

  postgres:
    image: postgres:15
    restart: unless-stopped
    volumes: [database:/var/lib/postgresql/data]
    environment:
      POSTGRES_USER: coordination
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U coordination
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    restart: unless-stopped
    # It carries only wake-ups and job triggers, which are worthless after a restart.
    command: redis-server --save ""

volumes:
  database:
  keys:
