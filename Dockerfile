# The default target has every program, for docker-compose.yml. `--target relay` has the sidecar alone.
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    cargo build --locked --profile dist \
        -p outbox-relay -p amends-cli -p amends-console -p trips -p providers \
    && mkdir /out \
    && cd target/dist && cp outbox-relay amends amends-console trips providers /out

FROM debian:bookworm-slim AS relay
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libssl3 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/outbox-relay /usr/local/bin/
USER 65534
CMD ["outbox-relay"]

FROM relay AS everything
USER root
# The health checks of the compose file use curl.
RUN apt-get update && apt-get install --yes --no-install-recommends curl && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/ /usr/local/bin/
COPY topics/topics.toml /etc/amends/topics.toml
USER 65534
