# One image for every role. From the project's top folder:
#   docker build --file deploy/Dockerfile --tag unoarena .

FROM python:3.15-trixie AS builder
WORKDIR /source
COPY . .
RUN python -m venv /opt/unoarena
RUN UNOARENA_COMPILE=1 /opt/unoarena/bin/pip install --no-cache-dir --constraint constraints.txt ".[flower]"

FROM python:3.15-slim-trixie
# Those that uploads may be written in, besides Python. For none: --build-arg LANGUAGES=
ARG LANGUAGES="c cpp go java javascript rust"
COPY deploy/language-packages.sh /usr/local/share/
RUN packages=$(sh /usr/local/share/language-packages.sh "$LANGUAGES") \
    && apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap $packages \
    && rm -rf /var/lib/apt/lists/*
RUN useradd --uid 10001 --user-group --create-home unoarena \
    && install --directory --owner unoarena --group unoarena --mode 0700 /data
COPY --from=builder /opt/unoarena /opt/unoarena
ENV PATH=/opt/unoarena/bin:$PATH
ENV UNOARENA_DATA_DIR=/data
ENV UNOARENA_HTTP=0.0.0.0:8050
ENV UNOARENA_METRICS=0.0.0.0:9400
USER 10001:10001
WORKDIR /data
EXPOSE 50051 8050 9400
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python", "-IS", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', os.environ['UNOARENA_METRICS'].rpartition(':')[2], timeout=4); c.request('GET', '/readyz'); r = c.getresponse(); print(r.read().decode()); raise SystemExit(r.status != 200)"]
CMD ["unoarena", "serve"]
