# Untried: this image has never been built. docs/how-to/deployment.md says how it is meant to be run.
FROM python:3.12-slim

# tini collects the processes that Chromium leaves behind.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends chromium tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /src/
COPY platform /src/platform
COPY processors /src/processors
COPY models /src/models
RUN pip install --no-cache-dir '/src[all]' \
    && useradd --create-home --home-dir /data webjig

USER webjig
WORKDIR /data
VOLUME /data
EXPOSE 8700
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8700/healthz')"]
ENTRYPOINT ["tini", "--", "webjig"]
CMD ["serve", "--host", "0.0.0.0"]
