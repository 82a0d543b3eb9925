# Cutline and its Postgres on one machine. See docs/deploy.md.
name: cutline

services:
  cutline:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      CUTLINE_DATABASE_URL: postgres://cutline@postgres/cutline
      # Apart from the URL, in which some characters would need escaping.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a password for the database in docker/.env}
    ports:
      - ${PUBLISH:-127.0.0.1:8080}:8080
    volumes:
      - data:/data
      - models:/models
    tmpfs: /tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    # The service gives its work in hand 25 seconds.
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    # Details and statements in its log can quote captions.
    command: [postgres, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: cutline
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    # Parallel queries need more than the default.
    shm_size: 256m
    healthcheck:
      # Over TCP, since the server that first sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cutline]
      interval: 5s
      start_period: 1m
    stop_grace_period: 1m
    restart: unless-stopped

volumes:
  data:
  models:
  postgres:
