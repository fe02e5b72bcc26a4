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
      # - ./remora.toml:/home/remora/remora.toml:ro
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  data:
