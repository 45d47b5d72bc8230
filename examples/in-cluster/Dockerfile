# From the repository's root: docker build -f examples/in-cluster/Dockerfile -t REGISTRY/fieldgate:0.3.0 .
FROM node:24-slim AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc tsconfig.base.json ./
RUN npm ci --ignore-scripts
COPY scripts/build.mjs scripts/
COPY shared shared
COPY action action
RUN node scripts/build.mjs --only=cli

FROM node:24-slim
COPY --from=registry.k8s.io/kubectl:v1.34.3 /bin/kubectl /usr/local/bin/kubectl
COPY --from=build /src/package.json /opt/fieldgate/
COPY --from=build /src/dist /opt/fieldgate/dist
USER 1000
ENTRYPOINT ["node", "/opt/fieldgate/dist/cli.js"]
