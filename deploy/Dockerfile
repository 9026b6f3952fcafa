FROM rust:1.95-bookworm AS build
COPY . /messor
RUN cargo install --locked --path /messor --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates chromium libssl3 tzdata \
  && rm -rf /var/lib/apt/lists/* && useradd --create-home messor && install -d -o messor /collection
COPY --from=build /usr/local/bin/messor /usr/local/bin/
USER messor
ENTRYPOINT ["messor"]
