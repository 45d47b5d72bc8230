import { defineConfig } from 'vitest/config';

// Tests start workerd, git and API servers, which take a while on a small, busy runner.
const patience = { testTimeout: 180_000, hookTimeout: 180_000 };

export default defineConfig({
  test: {
    globalSetup: ['test/support/build.ts'],
    projects: [
      {
        test: {
          ...patience,
          name: 'default',
          include: ['test/**/*.test.ts'],
          exclude: ['test/{cluster,browser,package}/**'],
        },
      },
      { test: { ...patience, name: 'cluster', include: ['test/cluster/**/*.test.ts'] } },
      { test: { ...patience, name: 'browser', include: ['test/browser/**/*.test.ts'] } },
      { test: { name: 'bench', include: ['test/bench/*.bench.ts'], testTimeout: 1_800_000, hookTimeout: 600_000 } },
      // Each of these installs packages from the registry.
      { test: { name: 'package', include: ['test/package/**/*.test.ts'], testTimeout: 900_000 } },
    ],
  },
});
