# A public site: PostgreSQL, replicas of the site, and a caching TLS proxy. See docs/running.md.
name: truesector

services:
  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: truesector
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?generate one with openssl rand -hex 32}
    volumes:
      - database-18:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=truesector]
      interval: 5s
      retries: 12

  site:
    build: .
    restart: unless-stopped
    deploy:
      replicas: ${TRUESECTOR_REPLICAS:-2}
    environment:
      DATABASE_URL: postgresql://truesector:${POSTGRES_PASSWORD}@database/truesector
      TRUESECTOR_URL: ${TRUESECTOR_URL:?the public address, such as https://drives.example.org}
      TRUESECTOR_SECRET_KEY: ${TRUESECTOR_SECRET_KEY:?generate one with openssl rand -hex 32}
      TRUESECTOR_TRUSTED_PROXIES: &subnet 172.30.83.0/24
      TRUESECTOR_REMOVAL_LOG: /backups/removals.ndjson
      TRUESECTOR_WRITES_PER_HOUR: ${TRUESECTOR_WRITES_PER_HOUR:-}
    read_only: true
    cap_drop: [ALL]
    tmpfs: [/tmp]
    volumes:
      - backups:/backups
    depends_on:
      database: { condition: service_healthy }
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/health/ready")
      interval: 10s
      start_period: 2m

  proxy:
    image: nginx:1.31
    restart: unless-stopped
    ports:
      - ${TRUESECTOR_BIND:-127.0.0.1}:80:80
      - ${TRUESECTOR_BIND:-127.0.0.1}:443:443
    environment:
      NGINX_ENVSUBST_OUTPUT_DIR: /etc/nginx
      TRUESECTOR_URL: ${TRUESECTOR_URL}
      PROXY_HTTP_LISTEN: "80"
      PROXY_HTTPS_LISTEN: "443"
      PROXY_STATE_DIR: /var/cache/nginx
      PROXY_TLS_DIR: /tls
      PROXY_ACCESS_LOG: /dev/stdout
      # Docker's DNS gives one address for each replica.
      PROXY_UPSTREAMS: resolver 127.0.0.11 valid=5s; server site:8000 resolve max_fails=0;
    volumes:
      - ./deploy/nginx.conf.template:/etc/nginx/templates/nginx.conf.template:ro
      - ${TRUESECTOR_TLS_DIR:?a directory that contains fullchain.pem and privkey.pem}:/tls:ro
    depends_on:
      site: { condition: service_healthy }
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1/health/proxy"]
      interval: 10s

networks:
  default:
    ipam:
      config:
        - subnet: *subnet

volumes:
  # PostgreSQL cannot open the files of another major version.
  database-18:
  backups:
