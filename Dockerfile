FROM node:26-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY examples examples
COPY scripts scripts
COPY src src
# Scanners find the bundled packages in dist/bundled.
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
WORKDIR /app
ENV NODE_ENV=production
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
# A number, so that the kubelet can verify runAsNonRoot.
USER 1000:1000
EXPOSE 10250
ENTRYPOINT ["node", "/app/dist/podfit.cjs"]
CMD ["serve"]
