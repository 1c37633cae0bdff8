# PostgreSQL, Kafka, an API and two workers on one host. See docs/docker.md.
name: runledger

x-settings: &settings
  DATABASE_URL: postgres://runledger:${CLUSTER_APP_PASSWORD:?see .env.example}@postgres/runledger
  DATABASE_MIGRATION_URL: postgres://runledger_owner:${CLUSTER_OWNER_PASSWORD:?see .env.example}@postgres/runledger
  KAFKA_BROKERS: kafka:9092
  RUNLEDGER_OPERATOR_KEY: ${CLUSTER_OPERATOR_KEY:?see .env.example}
  RUNLEDGER_SECRET_KEY: ${CLUSTER_SECRET_KEY:?see .env.example}
  # Tokens name it as their issuer, so every process needs the same one.
  RUNLEDGER_PUBLIC_URL: ${CLUSTER_PUBLIC_URL:-http://127.0.0.1:${CLUSTER_PORT:-4100}}
  RUNLEDGER_ALLOWED_HOSTS: ${CLUSTER_ALLOWED_HOSTS:-}
  OPENAI_BASE_URL: ${CLUSTER_OPENAI_BASE_URL:-}
  OPENAI_API_KEY: ${CLUSTER_OPENAI_API_KEY:-}
  OPENAI_MODEL: ${CLUSTER_OPENAI_MODEL:-}
  OPENAI_EMBEDDING_MODEL: ${CLUSTER_OPENAI_EMBEDDING_MODEL:-}
  SMTP_URL: ${CLUSTER_SMTP_URL:-}
  SMTP_FROM: ${CLUSTER_SMTP_FROM:-}

# The health check is the Dockerfile's.
x-runledger: &runledger
  build: .
  init: true
  restart: unless-stopped
  # On SIGTERM a process hands its runs over.
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  depends_on:
    postgres: { condition: service_healthy }
    kafka: { condition: service_healthy }

services:
  api:
    <<: *runledger
    environment:
      <<: *settings
      RUNLEDGER_ROLES: api
    ports:
      - ${CLUSTER_BIND:-127.0.0.1}:${CLUSTER_PORT:-4100}:4100

  worker:
    <<: *runledger
    environment:
      <<: *settings
      RUNLEDGER_ROLES: worker,indexer
    deploy:
      replicas: 2

  postgres:
    image: pgvector/pgvector:pg17-bookworm
    restart: unless-stopped
    stop_grace_period: 20s
    # Parallel queries outgrow Docker's 64 MB.
    shm_size: 256mb
    environment:
      POSTGRES_PASSWORD: ${CLUSTER_POSTGRES_PASSWORD:?see .env.example}
      OWNER_PASSWORD: ${CLUSTER_OWNER_PASSWORD:?see .env.example}
      APP_PASSWORD: ${CLUSTER_APP_PASSWORD:?see .env.example}
    configs:
      - source: database
        target: /docker-entrypoint-initdb.d/runledger.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: the temporary server that runs the init script listens on its socket only.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 5s
      timeout: 5s
      start_period: 60s

  kafka:
    image: apache/kafka:4.3.2
    init: true
    restart: unless-stopped
    stop_grace_period: 20s
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: 'false'
      # With the default of three copies, groups on one node never find a coordinator.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, 'kafka:9092']
      interval: 15s
      timeout: 15s
      start_period: 60s

configs:
  # Runs once, on an empty volume.
  database:
    content: |
      \getenv owner_password OWNER_PASSWORD
      \getenv app_password APP_PASSWORD
      CREATE ROLE runledger_app;
      CREATE ROLE runledger_owner LOGIN PASSWORD :'owner_password';
      CREATE ROLE runledger LOGIN PASSWORD :'app_password' IN ROLE runledger_app;
      CREATE DATABASE runledger OWNER runledger_owner;
      REVOKE CONNECT ON DATABASE runledger FROM PUBLIC;
      GRANT CONNECT ON DATABASE runledger TO runledger;
      \connect runledger
      -- Only a superuser may create this extension.
      CREATE EXTENSION vector;

volumes:
  postgres:
  kafka:
