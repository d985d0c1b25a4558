# Build from the repository root: docker build -f deploy/Dockerfile -t triage-bot .
FROM python:3.14-slim-bookworm

# `bot backup` needs a pg_dump at least as new as the server. Debian's is old, so the newest comes from PostgreSQL's own
# archive, which a script in postgresql-common adds together with its key.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client postgresql-common \
    && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
    && apt-get install -y --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 --create-home --home-dir /var/lib/triage-bot triage-bot

WORKDIR /src
COPY requirements.lock .
RUN pip install --no-cache-dir --index-url https://download.pytorch.org/whl/cpu torch==2.16.0
COPY pyproject.toml README.md LICENSE ./
COPY bot bot
COPY connectors connectors
COPY migrations migrations
COPY models models
RUN pip install --no-cache-dir -c requirements.lock '.[postgres]'

USER 10001
WORKDIR /var/lib/triage-bot
ENV TRIAGE_BOT_CONFIG=/etc/triage-bot/config.toml
VOLUME /var/lib/triage-bot
HEALTHCHECK --start-period=2m \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8765/health', timeout=10)"]
ENTRYPOINT ["bot"]
CMD ["run"]
