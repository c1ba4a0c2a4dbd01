# `docker compose up`, then open http://localhost:8000. See docs/docker.md.
name: hyst

services:
  hyst:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      HYST_STORE: redis://redis:6379
      # Safe only while the port above is on loopback. Keys, if you set any, are still required.
      HYST_ALLOW_NO_AUTH: "true"
      HYST_API_KEYS: ${HYST_API_KEYS:-}
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped
    # The service finishes its requests for up to 25 s.
    stop_grace_period: 30s
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  redis:
    image: redis:8-alpine
    # Each write is on disk before it is acknowledged, and a full Redis evicts nothing.
    command: >-
      redis-server --appendonly yes --appendfsync always --save 600 1
      --maxmemory 1gb --maxmemory-policy noeviction
    volumes:
      - sessions:/data
    healthcheck:
      # redis-cli alone exits with 0 while Redis is still loading.
      test: redis-cli ping | grep -q PONG
      interval: 2s
      timeout: 2s
      retries: 60
    restart: unless-stopped

  # Rewrites the append-only file every ten minutes, which erases deleted and expired sessions.
  compactor:
    image: redis:8-alpine
    command: redis-cli -h redis -r -1 -i 600 bgrewriteaof
    init: true
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped

volumes:
  sessions:
