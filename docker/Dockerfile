# From the repository's root:  docker build --file docker/Dockerfile --tag cutline .

FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo install --locked --path . --root /usr/local

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --no-create-home --shell /usr/sbin/nologin cutline \
    && install --directory --owner cutline --group cutline --mode 700 /data /models
COPY LICENSE-* /usr/share/doc/cutline/
COPY --from=build /usr/local/bin/cutline /usr/local/bin/

# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV CUTLINE_LISTEN=0.0.0.0:8080 CUTLINE_DATA_DIR=/data CUTLINE_MODELS_DIR=/models
VOLUME /data /models
EXPOSE 8080
# The first start downloads the models.
HEALTHCHECK --interval=10s --timeout=5s --start-period=10m \
    CMD curl --fail --silent --noproxy '*' "http://127.0.0.1:${CUTLINE_LISTEN##*:}/readyz" || exit 1
ENTRYPOINT ["cutline"]
CMD ["serve"]
