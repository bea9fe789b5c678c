# The server speaks MCP on stdio, so run it with -i and without -t:
#   docker build -t caldav-mcp .
#   docker run -i --rm -e CALDAV_URL -e CALDAV_USERNAME -e CALDAV_PASSWORD -e CALDAV_TIMEZONE caldav-mcp

FROM rust:1.95-alpine AS build
RUN apk add --no-cache ca-certificates musl-dev
WORKDIR /source
COPY . .
RUN cargo build --release --locked && mkdir /data

# The binary is static and holds its own time zone database.
FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /source/target/release/caldav-mcp /
# Cargo.lock is what an SBOM scanner can read the dependencies from.
COPY LICENSE Cargo.lock /usr/share/doc/caldav-mcp/
# The user's home. With a volume there, `login` keeps its settings, the history and the cache.
COPY --from=build --chown=65532:65532 /data /data
ENV HOME=/data
USER 65532:65532
ENTRYPOINT ["/caldav-mcp"]
