# Postgres, a server and two workers. docs/deploying.md explains how to start them.
x-edgewise: &edgewise
  build: .
  restart: unless-stopped
  # Longer than --shutdown-timeout, so that steps can finish.
  stop_grace_period: 30s
  depends_on:
    postgres:
      condition: service_healthy

x-database: &database postgres://postgres:${POSTGRES_PASSWORD:?}@postgres/postgres

services:
  server:
    <<: *edgewise
    command: ["serve", "graph.ts", "--host", "0.0.0.0", "--concurrency", "0"]
    environment:
      EDGEWISE_DB: *database
      EDGEWISE_API_KEY: ${EDGEWISE_API_KEY:?}
    ports: ["127.0.0.1:8123:8123"]
    healthcheck:
      test:
        [
          "CMD",
          "node",
          "-e",
          "fetch('http://127.0.0.1:8123/ok').then(({ ok }) => process.exit(ok ? 0 : 1))",
        ]
      interval: 5s

  worker:
    <<: *edgewise
    command: ["worker", "graph.ts"]
    environment:
      EDGEWISE_DB: *database
    deploy:
      replicas: 2

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["data:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that initializes the database listens only on a socket.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1"]
      interval: 2s

volumes:
  data:
