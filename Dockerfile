# Untried: no image has been built from this file yet.
#   docker build -t toolgate .
#   docker run -p 8080:8080 -e TOOLGATE_KEY -v "$PWD/config:/config:ro" toolgate

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS TARGETARCH
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /out/toolgate ./cmd/toolgate \
    && mkdir -m 1777 /out/tmp

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/toolgate"]
CMD ["serve", "/config/toolgate.yaml", "--http", "0.0.0.0:8080"]
