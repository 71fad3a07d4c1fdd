# The server, with TensorFlow Serving's ports, and its MODEL_NAME and MODEL_BASE_PATH.

FROM debian:12-slim AS build
COPY . /source
WORKDIR /source
RUN scripts/install-packages make && make server
# glibc comes from the image below, so that it gets that image's updates.
RUN install -D -s -t /opt/vivace/bin build/release/bin/vivace-server && \
    ldd build/release/bin/vivace-server | awk '$3 && $1 !~ /^lib(c|m|resolv)\.so/ { print $3 }' | \
    xargs install -D -m 644 -t /opt/vivace/lib

FROM debian:12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && \
    rm -r /var/lib/apt/lists
COPY --from=build /opt/vivace /opt/vivace
ENV LD_LIBRARY_PATH=/opt/vivace/lib MODEL_BASE_PATH=/models MODEL_NAME=model
USER nobody
EXPOSE 8500 8501
ENTRYPOINT ["/opt/vivace/bin/vivace-server", "--port=8500", "--rest_api_port=8501"]
