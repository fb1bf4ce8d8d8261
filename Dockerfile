FROM node:24-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build

FROM node:24-slim
COPY --from=build /source/dist /app/dist
COPY --from=build /source/operators /app/operators
# Numeric, so that runAsNonRoot can be checked. Any other UID works as well.
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["node", "/app/dist/kplan.cjs"]
CMD ["controller"]
