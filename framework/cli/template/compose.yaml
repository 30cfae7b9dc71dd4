# The project in containers, for one machine. Cargo.toml must name Amends by a git URL that the build can reach.
#
#     cargo fetch                                                       # makes Cargo.lock, if there is none
#     echo "AMENDS_ADMIN_TOKEN=$(openssl rand -hex 24)" | tee -a .env   # once: the token to sign in with
#     docker compose up --build --detach
#     docker compose logs console
#     docker compose down
#
# Orders are put to 127.0.0.1:3000, and the console is at 127.0.0.1:8700. Postgres and Kafka have
# no published port, which is all that protects them.
x-program: &program
  image: "@NAME@:local"
  pull_policy: never
  init: true
  restart: unless-stopped
  depends_on:
    postgres: { condition: service_healthy }
    topics: { condition: service_completed_successfully }

x-orders: &orders
  DATABASE_URL: postgres://orders:orders@postgres/orders
  KAFKA_BROKERS: kafka:9092

x-stock: &stock
  DATABASE_URL: postgres://stock:stock@postgres/stock
  KAFKA_BROKERS: kafka:9092

services:
  orders:
    <<: *program
    command: [orders]
    environment: { <<: *orders, AMENDS_LISTEN: "0.0.0.0:3000" }
    ports: ["127.0.0.1:3000:3000"]
  orders-relay: { <<: *program, command: [outbox-relay], environment: *orders }

  stock: { <<: *program, command: [stock], environment: *stock }
  stock-relay: { <<: *program, command: [outbox-relay], environment: *stock }

  console:
    <<: *program
    command: [amends-console]
    environment:
      DATABASE_URL: postgres://console:console@postgres/console
      KAFKA_BROKERS: kafka:9092
      AMENDS_LISTEN: 0.0.0.0:8700
      AMENDS_ADMIN_TOKEN: ${AMENDS_ADMIN_TOKEN:?choose a token for the console}
    ports: ["127.0.0.1:8700:8700"]

  topics:
    image: "@NAME@:local"
    build: .
    command: [amends, topics, apply, /topics.toml, --replication, "1"]
    environment: { KAFKA_BROKERS: "kafka:9092" }
    depends_on:
      kafka: { condition: service_healthy }

  postgres:
    image: postgres:17
    environment: { POSTGRES_PASSWORD: postgres }
    configs: [{ source: databases, target: /docker-entrypoint-initdb.d/databases.sql }]
    healthcheck: { test: [CMD, pg_isready, --host, 127.0.0.1], interval: 2s, retries: 30 }

  kafka:
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      retries: 12

configs:
  databases:
    content: |
      CREATE ROLE orders LOGIN PASSWORD 'orders'; CREATE DATABASE orders OWNER orders;
      CREATE ROLE stock LOGIN PASSWORD 'stock'; CREATE DATABASE stock OWNER stock;
      CREATE ROLE console LOGIN PASSWORD 'console'; CREATE DATABASE console OWNER console;
