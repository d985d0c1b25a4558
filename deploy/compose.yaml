# Beside this file: config.toml, with data_dir = "/var/lib/triage-bot/data", and tokens.env, with NAME=token lines.
# Local repositories go in the folder `repositories`, or the one that $REPOSITORIES names, and config.toml calls them
# /repositories/NAME. Anyone may own them, so long as user 10001 can read them: if need be, name their group in group_add.
services:
  triage-bot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    restart: unless-stopped
    init: true
    env_file:
      - path: tokens.env
        required: false
    volumes:
      - ./config.toml:/etc/triage-bot/config.toml:ro
      - ${REPOSITORIES:-./repositories}:/repositories:ro
      - state:/var/lib/triage-bot
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 2m
    # For the web page and /metrics, set service.host = "0.0.0.0" and service.token_env in config.toml, and add:
    # ports: ["127.0.0.1:8765:8765"]

volumes:
  state:
