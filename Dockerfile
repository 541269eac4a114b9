# docs/deploying.md explains how to use this file, and how to adapt it to your own project.
FROM node:26-slim AS package
WORKDIR /source
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund && npm pack --pack-destination /tmp

FROM node:26-slim
ENV NODE_ENV=production
WORKDIR /app
COPY --from=package /tmp/edgewise-*.tgz ./
RUN npm init --yes \
  && npm pkg set type=module \
  && npm install --no-audit --no-fund ./edgewise-*.tgz pg@8 bullmq@6 \
  && install --directory --owner=node .edgewise
COPY examples/server/graph.ts ./
USER node
EXPOSE 8123
# Not through npx, so that SIGTERM reaches the server itself.
ENTRYPOINT ["node_modules/.bin/edgewise"]
CMD ["serve", "graph.ts", "--host", "0.0.0.0"]
