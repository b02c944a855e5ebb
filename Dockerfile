FROM gcc:16-trixie AS build
COPY --from=python:3.15-slim-trixie /usr/local /usr/local
COPY --from=node:26-trixie-slim /usr/local /usr/local
RUN ldconfig
ENV CC=gcc
WORKDIR /source
COPY requirements/run.txt requirements/
RUN python -m venv /opt/truesector \
    && /opt/truesector/bin/pip install --require-hashes -r requirements/run.txt
COPY . .
# The package includes the client binaries, which the site offers for download.
RUN make dist && /opt/truesector/bin/pip install --no-deps .

FROM python:3.15-slim-trixie
RUN useradd --system truesector && install -d -o truesector /backups
COPY --from=build /opt/truesector /opt/truesector
# With PostgreSQL the data directory holds only the collected static files.
ENV PATH=/opt/truesector/bin:$PATH TRUESECTOR_DATA_DIR=/tmp/truesector
USER truesector
EXPOSE 8000
CMD ["truesector-site", "serve", "--host", "0.0.0.0"]
