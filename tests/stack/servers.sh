# shellcheck shell=bash
# Starts and stops a throw-away Postgres and Kafka. Each keeps its data under a stack's folder.

# A loopback port that nothing listens on, nor on the one after it.
free_port() {
  local port
  while port=$((22000 + RANDOM % 5000 * 2)); listens "$port" || listens $((port + 1)); do :; done
  echo "$port"
}

listens() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

as_postgres_user() {
  if ((UID != 0)); then
    "$@"
  elif has setpriv; then
    (cd / && setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups "$@")
  else
    (cd / && sudo -u nobody "$(command -v "$1")" "${@:2}")
  fi
}

# start_postgres STACK PORT [SETTING=VALUE...]: exports DATABASE_URL.
start_postgres() {
  local data=$1/postgres port=$2 password
  shift 2
  need_postgres
  say "Starting Postgres on port $port"
  # Other users of this machine can reach the port, and a superuser can run programs.
  password=$(od -An -N12 -tx1 /dev/urandom | tr -d ' \n')
  mkdir -m 700 "$data"
  echo "$password" >"$data/password"
  ((UID != 0)) || chown -R nobody "$data"
  as_postgres_user initdb --pgdata "$data/data" --username postgres --pwfile "$data/password" --auth password \
    --encoding UTF8 --no-locale --no-sync >/dev/null
  printf '%s\n' "listen_addresses='127.0.0.1'" "port=$port" "unix_socket_directories=''" max_connections=400 "$@" \
    >>"$data/data/postgresql.conf"
  as_postgres_user pg_ctl start --wait --silent --pgdata "$data/data" --log "$data/log" </dev/null >&2 ||
    fail "Postgres did not start: $(tail -n 5 "$data/log")"
  export DATABASE_URL=postgres://postgres:$password@127.0.0.1:$port/postgres
}

# start_kafka STACK PORT: exports KAFKA_BROKERS. The controller takes the next port.
start_kafka() {
  local data=$1/kafka port=$2
  need_kafka
  say "Starting Apache Kafka on port $port"
  mkdir "$data"
  cat tests/stack/kafka.properties - >"$data/properties" <<END
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$((port + 1))
controller.quorum.bootstrap.servers=127.0.0.1:$((port + 1))
log.dirs=$data/logs
END
  java -cp "$KAFKA_JARS/*" kafka.tools.StorageTool format --standalone --cluster-id amends-dev-cluster-001 \
    --config "$data/properties" >"$data/log" 2>&1 || fail "Kafka's storage was not made: $(tail -n 5 "$data/log")"
  # With job control on it gets a process group of its own, which Ctrl-C does not reach.
  set -m
  nohup java -Xmx1g -cp "$KAFKA_JARS/*" kafka.Kafka "$data/properties" </dev/null >>"$data/log" 2>&1 &
  echo $! >"$data/pid"
  disown
  set +m
  local give_up=$((SECONDS + 120))
  until java -cp "$KAFKA_JARS/*" org.apache.kafka.tools.TopicCommand --bootstrap-server "127.0.0.1:$port" --list \
    >/dev/null 2>&1; do
    if ! kafka_runs "$1" || ((SECONDS > give_up)); then fail "Kafka did not start: $(tail -n 5 "$data/log")"; fi
  done
  export KAFKA_BROKERS=127.0.0.1:$port
}

# Whether the process in a pid file is still the one that was started for PATH.
runs_for() { [[ -f $1 && $(ps -ww -o command= -p "$(head -n 1 "$1")") == *"$2"* ]]; }
kafka_runs() { runs_for "$1/kafka/pid" "$1/kafka/properties"; }
postgres_runs() { runs_for "$1/postgres/data/postmaster.pid" "$1/postgres/data"; }
servers_are_up() { [[ -O $1 && -f $1/exports ]] && kafka_runs "$1" && postgres_runs "$1"; }

stop_servers() {
  [[ -e $1 ]] || return 0
  [[ -O $1 ]] || fail "$1 belongs to someone else"
  if kafka_runs "$1"; then kill -KILL "$(head -n 1 "$1/kafka/pid")"; fi
  if postgres_runs "$1"; then kill -QUIT "$(head -n 1 "$1/postgres/data/postmaster.pid")"; fi
  while kafka_runs "$1" || postgres_runs "$1"; do sleep 0.1; done
  rm -rf "$1"
}
