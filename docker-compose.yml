# Copy deploy/env.example to .env, fill it in, then: docker compose up --detach --build
name: prmplatform

x-platform: &platform
  image: prmplatform-local # One image for all, so that `backup` is never older than the rest.
  pull_policy: never
  init: true
  restart: unless-stopped
  env_file: .env
  environment: &environment
    PRM_SECRET_KEY: ${PRM_SECRET_KEY:?Set it in .env}
    PRM_BASE_URL: ${PRM_BASE_URL:?Set it in .env}
    DATABASE_URL: postgresql://prmplatform:${APP_DB_PASSWORD:?Set it in .env}@postgres/prmplatform
    REDIS_URL: redis://redis:6379/0
    # These two roles see every organization, so their passwords stay out of these containers.
    ADMIN_DB_PASSWORD: ""
    BACKUP_DB_PASSWORD: ""
  volumes:
    - files:/data
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

x-alive: &alive
  test: [CMD-SHELL, "find /tmp/alive -mmin -2 | grep -q ."]
  interval: 30s
  start_period: 30s

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256m
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=512MB
      - --work_mem=16MB
      - --random_page_cost=1.1
      - --jit=off
      # Statements and the details of their errors can quote a customer's traces.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
    environment:
      POSTGRES_PASSWORD: ${ADMIN_DB_PASSWORD:?Set it in .env}
      APP_DB_PASSWORD: ${APP_DB_PASSWORD:?Set it in .env}
      BACKUP_DB_PASSWORD: ${BACKUP_DB_PASSWORD:?Set it in .env}
    volumes:
      - database:/var/lib/postgresql
      - ./deploy/roles.sql:/docker-entrypoint-initdb.d/roles.sql:ro
    healthcheck:
      # Over TCP, which opens only once the roles exist.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      retries: 12

  # Nothing in Redis has to survive a restart: jobs are rows in Postgres.
  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *platform
    build: .
    command: [prmplatform, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  web:
    <<: *platform
    command: [prmplatform, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000 # For a TLS proxy on this machine.
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:8000/healthz", timeout=5)
      interval: 15s
      start_period: 30s

  worker:
    <<: *platform
    command: [prmplatform, worker, --alive-file, /tmp/alive]
    deploy:
      replicas: 2
    healthcheck: *alive

  scheduler:
    <<: *platform
    command: [prmplatform, scheduler, --alive-file, /tmp/alive]
    healthcheck: *alive

  # Runs only when named: docker compose run --rm backup
  backup:
    <<: *platform
    profiles: [tools]
    command: [prmplatform, backup, /backups/prmplatform.zip]
    restart: "no"
    environment:
      <<: *environment
      PRM_BACKUP_DATABASE_URL: postgresql://prmplatform_backup:${BACKUP_DB_PASSWORD}@postgres/prmplatform
    volumes:
      - files:/data
      - backups:/backups
    depends_on:
      postgres: { condition: service_healthy }

volumes:
  database:
  files:
  backups:
