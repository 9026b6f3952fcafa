# A database and two workers on one machine. Put job.toml and its seed list into ./job first.
# docs/cluster.md explains it.
name: messor

x-worker: &worker
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  command: crawl --config /job/job.toml --out /collection --cluster postgres://messor@database/messor
  environment:
    PGPASSWORD: ${PGPASSWORD:?choose a password for the database}
  depends_on:
    database:
      condition: service_healthy
  init: true
  restart: on-failure:20
  shm_size: 1gb
  ulimits:
    nofile: 65536

services:
  database:
    image: postgres:15
    command: -c shared_buffers=2GB -c max_wal_size=8GB
    environment:
      POSTGRES_USER: messor
      POSTGRES_PASSWORD: ${PGPASSWORD:?choose a password for the database}
    healthcheck:
      test: pg_isready -h 127.0.0.1 -U messor
      interval: 2s
      retries: 60
    restart: unless-stopped
    volumes: [database:/var/lib/postgresql/data]
  worker-1:
    <<: *worker
    volumes: [./job:/job:ro, worker-1:/collection]
  worker-2:
    <<: *worker
    volumes: [./job:/job:ro, worker-2:/collection]

volumes:
  database:
  worker-1:
  worker-2:
