#!/usr/bin/env bash
# Takes Amends as a user would, from clean folders, and runs a saga each time: by following the tutorial word for
# word with a git URL, and from the output of `cargo package`. It takes what is committed.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=tests/stack/tools.sh
source tests/stack/tools.sh
# shellcheck source=tests/stack/servers.sh
source tests/stack/servers.sh
need_compilers
need_postgres
need_kafka

root=$PWD
folder=$(mktemp -d "$scratch/amends-install.XXXXXX")
started=()
chmod 755 "$folder"
trap 'stop_all; stop_servers "$folder"' EXIT
unset DATABASE_URL KAFKA_BROKERS
# Only what has been compiled is kept between runs, and it is not optimized.
export CARGO_TARGET_DIR=$root/target/install CARGO_INSTALL_ROOT=$folder PATH=$folder/bin:$PATH
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_DEV_DEBUG=false no_proxy=127.0.0.1
# Cargo can take what it built of another commit of Amends for fresh.
rm -rf "$CARGO_TARGET_DIR"/*/.fingerprint/{amends,outbox-relay,shop}-*

start() {
  "$@" &
  started+=($!)
}

start_dev() {
  start "$@"
  until [[ -f .amends/env ]]; do
    kill -0 "$!"
    sleep 0.2
  done
}

stop_all() {
  local process
  for process in ${started[@]+"${started[@]}"}; do kill "$process" && wait "$process"; done
  started=()
}

# Writes each of the tutorial's blocks as a command: its shell as it is, and its diffs for `patch`.
tutorial() {
  awk '
    /^```$/ { if (kind == "diff") print "END_OF_DIFF"; kind = "" }
    kind == "sh" && /^amends dev/ { print "start_dev " $0; next }
    kind == "sh" || kind == "diff" { print }
    /^```./ { kind = substr($0, 4); if (kind == "diff") print "patch -p1 <<\"END_OF_DIFF\"" }
  ' "$root/docs/tutorial.md"
}

expect_compensated() {
  local give_up=$((SECONDS + 60))
  until amends sagas list --status compensated | grep "$1"; do
    ((SECONDS < give_up)) || fail "the console does not show $1 as compensated"
    sleep 1
  done
}

decline() {
  curl --silent --retry 300 --retry-delay 1 --retry-connrefused -X PUT "127.0.0.1:3000/orders/$1" --json '{"item": "lamp", "count": 1, "cents": 99000}'
  expect_compensated "$1"
}

say "Following the tutorial"
git clone --quiet --bare "$root" "$folder/amends.git"
export AMENDS_GIT=file://$folder/amends.git
cd "$folder"
eval "$(tutorial)"
expect_compensated A-2
stop_all

say "Running it with the installed relay and console, on Apache Kafka"
cargo install --locked --git "$AMENDS_GIT" outbox-relay amends-console
pushd "$root" >/dev/null
start_postgres "$folder" "$(free_port)"
start_kafka "$folder" "$(free_port)"
popd >/dev/null
psql "$DATABASE_URL" --command "CREATE DATABASE console"
amends topics apply --replication 1
start outbox-relay
start cargo run --bin orders
start cargo run --bin stock
start env AMENDS_ADMIN_TOKEN="$AMENDS_TOKEN" DATABASE_URL="${DATABASE_URL%/*}/console" amends-console
decline R-1
stop_all

say "Building the same project on packages"
git clone --quiet "$AMENDS_GIT" "$folder/checkout"
packages=(amends amends-base amends-cli amends-console amends-core amends-test outbox-relay)
(cd "$folder/checkout" && cargo package --locked --no-verify "${packages[@]/#/--package=}")
rm -rf "$folder/checkout" "$folder/amends.git"
mkdir "$folder/packages" "$folder/.cargo"
echo '[patch.crates-io]' >"$folder/.cargo/config.toml"
version=$(amends --version | cut -d' ' -f2)
for package in "${packages[@]}"; do
  tar -xzf "$CARGO_TARGET_DIR/package/$package-$version.crate" -C "$folder/packages"
  echo "$package.path = 'packages/$package-$version'" >>"$folder/.cargo/config.toml"
done
cargo install --force --path "$folder/packages/amends-cli-$version"
sed -i.git -E "s/^(amends(-test)?) = .*/\1 = \"$version\"/" Cargo.toml
cargo build
start_dev amends dev -- cargo run --bin
# shellcheck source=/dev/null
source .amends/env
decline P-1
say "Each way works"
