# MongoDB and any number of workers; see docs/cluster.md.
name: antcrawl

services:
  mongo:
    image: mongo:8
    # It has no password, so it publishes no port.
    volumes: [data:/data/db]
    restart: unless-stopped
    healthcheck:
      test: [CMD, mongosh, --quiet, --eval, "db.runCommand({ping: 1})"]
      interval: 5s
      retries: 20

  worker: &antcrawl
    build: .
    init: true
    command: [worker, "mongodb://mongo/crawl", --log-format, json, --metrics-port, "0.0.0.0:9464"]
    environment: [ANTCRAWL_AUTH, ANTCRAWL_HEADER, ANTCRAWL_PROXY]
    restart: on-failure:5
    depends_on:
      mongo: {condition: service_healthy}

  # For `docker compose run --rm cli COMMAND`.
  cli:
    <<: *antcrawl
    command: [status, "mongodb://mongo/crawl"]
    restart: "no"
    profiles: [cli]

volumes:
  data:
