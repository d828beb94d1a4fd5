FROM --platform=$BUILDPLATFORM golang:1.26.8-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /liverank ./cmd/liverank

# Not "static": the loader of libchdb links the program to glibc even without cgo.
FROM gcr.io/distroless/base-nossl-debian13:nonroot
COPY --from=build /liverank /usr/local/bin/liverank
USER 65532:65532
# A liverank.yaml that is mounted here is read.
WORKDIR /etc/liverank
ENV LIVERANK_LISTEN=:8080 LIVERANK_OPS_LISTEN=:9464
EXPOSE 8080 9464
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["liverank", "ready"]
ENTRYPOINT ["liverank"]
CMD ["run"]
