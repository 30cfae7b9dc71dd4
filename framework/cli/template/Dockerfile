FROM rust:1-bookworm AS build
ARG AMENDS_GIT
RUN cargo install --locked --profile dist --root /out --git "$AMENDS_GIT" amends-cli amends-console outbox-relay
WORKDIR /src
COPY . .
RUN cargo install --root /out --path .

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libssl3 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/bin/ /usr/local/bin/
COPY topics.toml /
USER 65534
