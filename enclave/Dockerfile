# An independent seat's image for a Nitro enclave. Build it from the checkout's root.

FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
COPY testing testing
COPY enclave enclave
RUN cargo build --release --locked --package openverdict --bin openverdict \
    && cargo build --release --locked --manifest-path enclave/Cargo.toml --target-dir target

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates iproute2 jq socat \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/target/release/openverdict /source/target/release/openverdict-attest /usr/local/bin/
COPY enclave/start enclave/seat.env enclave/openverdict.toml /seat/
CMD ["/seat/start"]
