FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md LICENSE /src/
COPY bot /src/bot
COPY migrations /src/migrations
COPY tokenizers/manifest.toml /src/tokenizers/
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && useradd --uid 1000 --create-home hushword \
    && install -d -o hushword -g hushword /data

WORKDIR /app
COPY --chown=hushword:hushword tokenizers /app/tokenizers
ENV TOKENIZER_ASSET_DIR=./tokenizers DATA_DIR=/data HEALTH_PORT=8080 PYTHONUNBUFFERED=1
VOLUME ["/app/tokenizers", "/data"]
USER hushword

HEALTHCHECK --start-period=60s CMD ["python", "-c", \
    "import os, urllib.request as r; r.urlopen(f\"http://127.0.0.1:{os.environ['HEALTH_PORT']}/health\")"]
ENTRYPOINT ["hushword"]
CMD ["run"]
