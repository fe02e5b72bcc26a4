# cp .env.example .env, fill it in, then: docker compose up -d
services:
  remora:
    build: .
    image: remora
    # Reaps what finished commands leave behind.
    init: true
    restart: unless-stopped
    env_file: .env
    environment:
      REMORA_DATA: /data
      REMORA_LISTEN: 0.0.0.0:8420
    ports:
      - 127.0.0.1:8420:8420
    volumes:
      - data:/data
      - bot-api:/var/lib/telegram-bot-api:ro
      # - ./remora.toml:/home/remora/remora.toml:ro
    # The group that may read the Bot API server's files.
    group_add:
      - "101"
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

  # For Telegram files past 20 MB: docker compose --profile bot-api up -d. See docs/telegram.md first.
  bot-api:
    profiles:
      - bot-api
    image: aiogram/telegram-bot-api:latest
    restart: unless-stopped
    environment:
      TELEGRAM_API_ID: ${TELEGRAM_API_ID:-}
      TELEGRAM_API_HASH: ${TELEGRAM_API_HASH:-}
      TELEGRAM_LOCAL: "1"
    volumes:
      - bot-api:/var/lib/telegram-bot-api

volumes:
  data:
  bot-api:
