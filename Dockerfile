FROM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

FROM node:24-slim AS helm
ARG HELM_VERSION=4.2.0
ARG TARGETARCH
WORKDIR /helm
ADD https://get.helm.sh/helm-v${HELM_VERSION}-linux-${TARGETARCH:-amd64}.tar.gz \
    https://get.helm.sh/helm-v${HELM_VERSION}-linux-${TARGETARCH:-amd64}.tar.gz.sha256sum ./
RUN sha256sum --check *.sha256sum && tar -xzf *.tar.gz --strip-components=1 --no-same-owner

FROM node:24-slim
COPY --from=helm /helm/helm /usr/local/bin/helm
COPY --from=build /source/dist /app/dist
COPY --from=build /source/operators /app/operators
# Numeric, so that runAsNonRoot can be checked. Any other UID works as well.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/dist/kplan.cjs"]
CMD ["controller"]
