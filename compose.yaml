# Two replicas behind nginx, on PostgreSQL, a Chroma server and Redis. See docs/scaling.md.
# Only nginx has a published port: Chroma and Redis accept anyone who can reach them.
name: meno

services:
  nginx:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      - ${MENO_PUBLISH:-127.0.0.1:5000}:80
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      meno:
        condition: service_healthy

  meno:
    build: .
    restart: unless-stopped
    deploy:
      replicas: ${MENO_REPLICAS:-2}
    stop_grace_period: 30s
    # The model's key, and any other setting.
    env_file: .env
    environment:
      PORT: "5000"
      MENO_HOST: 0.0.0.0
      MENO_TRUST_PROXY: "true"
      MENO_ADMIN_TOKEN: ${MENO_ADMIN_TOKEN:?Set it in .env, to the output of openssl rand -hex 32}
      MENO_DATABASE_URL: postgresql://meno:${POSTGRES_PASSWORD:?Set it in .env, to the output of openssl rand -hex 32}@postgres/meno
      MENO_INDEX_URL: http://chroma:8000
      MENO_REDIS_URL: redis://redis:6379
      MENO_BACKUP_DIR: /backups
    volumes:
      - backups:/backups
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:5000/healthz', timeout=4)"]
      interval: 10s
      start_period: 2m
    depends_on:
      postgres:
        condition: service_healthy
      chroma:
        condition: service_started
      redis:
        condition: service_started

  postgres:
    # With the extension, so that MENO_INDEX=pgvector needs no other image.
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: meno
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is closed while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=meno]
      interval: 3s
      start_period: 1m

  chroma:
    image: chromadb/chroma:1.5.9
    restart: unless-stopped
    volumes:
      - index:/data

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    # Counts that last minutes are not worth a disk.
    command: [redis-server, --save, ""]

volumes:
  ledger:
  index:
  backups:
