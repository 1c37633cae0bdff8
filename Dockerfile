# Debian, because fs-native-extensions has no musl build.
FROM node:22-bookworm-slim AS base
WORKDIR /app

FROM base AS build
COPY package.json package-lock.json .npmrc ./
# Without scripts: `prepare` would compile before the sources are here.
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM base
ENV NODE_ENV=production HOST=0.0.0.0 PORT=4100 RUNLEDGER_DATA_DIR=/data
# The code stays root's. Only the embedded database, used when there is no DATABASE_URL, needs to write.
RUN install -d -o node -g node -m 700 /data
COPY --from=build /app/package.json /app/LICENSE ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/bin bin
COPY --from=build /app/examples examples
COPY --from=build /app/dist dist
USER node
EXPOSE 4100
# The slim image has neither curl nor wget.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/readyz`).then((r) => process.exit(r.ok ? 0 : 1))"]
ENTRYPOINT ["node", "bin/runledger.js"]
CMD ["serve"]
