# From the project's root: docker build -f deploy/Dockerfile -t placelore .
FROM debian:12 AS build
COPY deploy/install-deps /src/deploy/
RUN /src/deploy/install-deps build deb
COPY . /src
RUN make -C /src deb

FROM debian:12-slim
RUN --mount=from=build,source=/src/build/deb,target=/deb \
    apt-get update \
    && apt-get install -y --no-install-recommends /deb/placelore-server_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -m 700 /data
USER 10001
ENV LORED_DATA=/data LORED_LISTEN=0.0.0.0:7464
VOLUME /data
EXPOSE 7464
ENTRYPOINT ["lored"]
