# Solr, ActiveMQ, PostgreSQL and Redis for webjig, on loopback. UNTRIED: the tests start these servers without Docker.
#
#   docker compose up -d
#   export WEBJIG_DB=postgresql://webjig:webjig@127.0.0.1:5432/webjig
#   webjig crawl --solr http://127.0.0.1:8983/solr/records --activemq stomp://127.0.0.1:61613/queue/records
services:
  solr:
    image: solr:9
    command: solr-precreate records
    ports: ["127.0.0.1:8983:8983"]
    volumes: ["solr:/var/solr"]
  activemq:
    image: apache/activemq-classic:5.18.7
    ports: ["127.0.0.1:61613:61613", "127.0.0.1:61616:61616", "127.0.0.1:8161:8161"]
    volumes: ["activemq:/opt/apache-activemq/data"]
  postgres:
    image: postgres:15
    environment: {POSTGRES_USER: webjig, POSTGRES_PASSWORD: webjig}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
  redis:
    image: redis:7
    command: redis-server --appendonly yes --maxmemory-policy noeviction
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
volumes:
  redis:
  solr:
  activemq:
  postgres:
