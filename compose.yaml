services:
  towline:
    build: .
    restart: unless-stopped
    ports:
      - 127.0.0.1:8420:8420
    environment:
      TOWLINE_REDIS_URL: redis://redis:6379
    volumes:
      - data:/data
    depends_on:
      - redis

  # It holds only what may be lost, so it needs no disk.
  redis:
    image: redis:7-alpine
    restart: unless-stopped
    command: ["redis-server", "--save", ""]

volumes:
  data:
