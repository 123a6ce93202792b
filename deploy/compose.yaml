# Eventail on PostgreSQL. Put EVENTAIL_TOKEN and POSTGRES_PASSWORD in a file `.env` beside this one.
name: eventail

services:
  eventail:
    build: ..
    environment:
      EVENTAIL_TOKEN: ${EVENTAIL_TOKEN:?Set it in .env}
      EVENTAIL_STORE: postgres://eventail@postgres:5432/eventail
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    ports:
      # Eventail speaks plain HTTP, so only this machine's proxy should reach it.
      - 127.0.0.1:4000:4000
    depends_on:
      postgres:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 30s

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: eventail
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # While the image sets up a new database, that listens only on its Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=eventail]
      interval: 2s
      retries: 60
    restart: unless-stopped

volumes:
  postgres:
