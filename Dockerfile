# The full image has the compiler that better-sqlite3 needs where it has no binary.
FROM node:22-bookworm AS build
WORKDIR /app
COPY . .
# Installing also builds dist/.
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json package.json
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY --from=build /app/schema schema
RUN ln -s /app/dist/cli/main.js /usr/local/bin/eventail && install -d -o node -g node /data
ENV NODE_ENV=production EVENTAIL_HOST=0.0.0.0 EVENTAIL_PORT=4000 EVENTAIL_STORE=/data/events.db
USER node
VOLUME /data
EXPOSE 4000
# The port opens once the index is loaded, which after an upgrade can take minutes.
HEALTHCHECK --start-period=10m CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.EVENTAIL_PORT}/healthz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["eventail"]
CMD ["serve"]
