# The trip system in containers, for one machine:
#
#     echo "AMENDS_ADMIN_TOKEN=$(openssl rand -hex 24)" | tee -a .env   # once: the token to sign in with
#     docker compose up --build --wait
#     docker compose logs console
#     docker compose down
#
# Trips are posted to 127.0.0.1:8701, and the console is at 127.0.0.1:8700. Postgres and Kafka have
# no published port, which is all that protects them.
name: amends

x-program: &program
  image: amends:local
  pull_policy: never
  init: true
  restart: unless-stopped
  healthcheck:
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8080/readyz"]
    interval: 5s
    timeout: 3s
    retries: 5
    start_period: 60s
  depends_on:
    postgres: { condition: service_healthy }
    topics: { condition: service_completed_successfully }

x-settings: &settings
  AMENDS_LISTEN: 0.0.0.0:8080
  KAFKA_BROKERS: kafka:9092

x-trip-settings: &trip-settings
  AMENDS_LISTEN: 0.0.0.0:8080
  KAFKA_BROKERS: kafka:9092
  PROVIDERS_URL: http://providers:8080

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    environment:
      POSTGRES_PASSWORD: postgres
    configs:
      - { source: databases, target: /docker-entrypoint-initdb.d/databases.sql }
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that runs the first scripts does not listen on.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 30

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_PROCESS_ROLES: "broker,controller"
      KAFKA_NODE_ID: "1"
      KAFKA_CONTROLLER_LISTENER_NAMES: "CONTROLLER"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: "1"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: "1"
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 15s
      retries: 12

  topics:
    build: .
    image: amends:local
    command: [amends, topics, apply, /etc/amends/topics.toml, --replication, "1"]
    environment:
      KAFKA_BROKERS: kafka:9092
    depends_on:
      kafka: { condition: service_healthy }

  providers:
    <<: *program
    command: [providers]
    environment:
      AMENDS_LISTEN: 0.0.0.0:8080
      WEBHOOKS: airline=http://flights:8080/webhook
      WEBHOOK_SECRET: webhooks
    ports: ["127.0.0.1:8702:8080"]

  console:
    <<: *program
    command: [amends-console]
    environment:
      <<: *settings
      DATABASE_URL: postgres://console:console@postgres/console
      AMENDS_ADMIN_TOKEN: ${AMENDS_ADMIN_TOKEN:?choose a token for the console}
    ports: ["127.0.0.1:8700:8080"]

  bookings:
    <<: *program
    command: [trips, bookings]
    environment: { <<: *trip-settings, DATABASE_URL: "postgres://bookings:bookings@postgres/bookings" }
    ports: ["127.0.0.1:8701:8080"]
  bookings-relay:
    <<: *program
    command: [outbox-relay]
    environment: { <<: *settings, DATABASE_URL: "postgres://bookings:bookings@postgres/bookings" }

  flights:
    <<: *program
    command: [trips, flights]
    environment: { <<: *trip-settings, DATABASE_URL: "postgres://flights:flights@postgres/flights", WEBHOOK_SECRET: webhooks }
  flights-relay:
    <<: *program
    command: [outbox-relay]
    environment: { <<: *settings, DATABASE_URL: "postgres://flights:flights@postgres/flights" }

  hotels:
    <<: *program
    command: [trips, hotels]
    environment: { <<: *trip-settings, DATABASE_URL: "postgres://hotels:hotels@postgres/hotels" }
  hotels-relay:
    <<: *program
    command: [outbox-relay]
    environment: { <<: *settings, DATABASE_URL: "postgres://hotels:hotels@postgres/hotels" }

  cars:
    <<: *program
    command: [trips, cars]
    environment: { <<: *trip-settings, DATABASE_URL: "postgres://cars:cars@postgres/cars" }
  cars-relay:
    <<: *program
    command: [outbox-relay]
    environment: { <<: *settings, DATABASE_URL: "postgres://cars:cars@postgres/cars" }

  payments:
    <<: *program
    command: [trips, payments]
    environment: { <<: *trip-settings, DATABASE_URL: "postgres://payments:payments@postgres/payments" }
  payments-relay:
    <<: *program
    command: [outbox-relay]
    environment: { <<: *settings, DATABASE_URL: "postgres://payments:payments@postgres/payments" }

  notifications:
    <<: *program
    command: [trips, notifications]
    environment: { <<: *trip-settings, DATABASE_URL: "postgres://notifications:notifications@postgres/notifications" }
  notifications-relay:
    <<: *program
    command: [outbox-relay]
    environment: { <<: *settings, DATABASE_URL: "postgres://notifications:notifications@postgres/notifications" }

configs:
  databases:
    content: |
      CREATE ROLE bookings LOGIN PASSWORD 'bookings'; CREATE DATABASE bookings OWNER bookings;
      CREATE ROLE flights LOGIN PASSWORD 'flights'; CREATE DATABASE flights OWNER flights;
      CREATE ROLE hotels LOGIN PASSWORD 'hotels'; CREATE DATABASE hotels OWNER hotels;
      CREATE ROLE cars LOGIN PASSWORD 'cars'; CREATE DATABASE cars OWNER cars;
      CREATE ROLE payments LOGIN PASSWORD 'payments'; CREATE DATABASE payments OWNER payments;
      CREATE ROLE notifications LOGIN PASSWORD 'notifications'; CREATE DATABASE notifications OWNER notifications;
      CREATE ROLE console LOGIN PASSWORD 'console'; CREATE DATABASE console OWNER console;

volumes:
  postgres:
  kafka:
