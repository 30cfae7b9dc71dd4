# The relay, the console and the command line come from the commit of Amends that Cargo.lock names.
FROM rust:1-bookworm AS locked
WORKDIR /src
COPY Cargo.lock .
RUN sed -n '/^name = "amends"$/,/^$/s/^source = "git+\([^?#]*\).*#\(.*\)"$/--git \1 --rev \2/p' Cargo.lock \
    | grep . >amends-source || { echo "Cargo.toml must name Amends by a git URL" >&2; exit 1; }

FROM rust:1-bookworm AS build
WORKDIR /src
COPY --from=locked /src/amends-source .
RUN xargs cargo install --locked --profile dist --root /out amends-cli amends-console outbox-relay <amends-source
COPY . .
RUN cargo install --locked --root /out --path .

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates libssl3 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/bin/ /usr/local/bin/
COPY topics.toml /
USER 65534
