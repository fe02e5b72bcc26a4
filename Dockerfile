FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM debian:bookworm-slim
# "minimal" leaves only ffmpeg and the sandbox.
ARG PROGRAMS=full
COPY scripts /tmp/setup/scripts
COPY internal/programs/programs.tsv /tmp/setup/internal/programs/
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates \
 && /tmp/setup/scripts/install "$PROGRAMS" --strict \
 && rm -rf /tmp/setup /var/lib/apt/lists/* /root/.cache \
 && useradd --uid 10001 --create-home remora \
 && install -d -o remora -g remora -m 700 /data
COPY --from=build /src/bin/remora /usr/local/bin/remora

USER remora
WORKDIR /home/remora
ENV REMORA_DATA=/data REMORA_LISTEN=0.0.0.0:8420
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["remora"]
CMD ["serve"]
