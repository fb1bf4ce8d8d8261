import { defineConfig } from 'vitest/config';

const minutes = 60_000;
const clusterTests = 'test/**/*.cluster.test.ts';
const slowTests = 'test/**/*.slow.test.ts';
const operatorTests = 'test/operators/**/*.test.ts';
// No test changes a module, so the files of one worker share them. Loading them again would take minutes in all.
const shared = { isolate: false };
const onCluster = { ...shared, globalSetup: 'test/support/cluster-setup.ts', hookTimeout: 5 * minutes };

export default defineConfig({
  test: {
    globalSetup: 'test/support/run-setup.ts',
    // Cluster tests mostly wait, so more files than cores can run at once.
    maxWorkers: 4,
    projects: [
      {
        test: {
          ...shared,
          name: 'unit',
          include: ['test/**/*.test.ts'],
          exclude: [clusterTests, slowTests, operatorTests],
          testTimeout: 2 * minutes,
          hookTimeout: 2 * minutes,
        },
      },
      {
        test: {
          ...onCluster,
          name: 'cluster',
          include: [clusterTests],
          exclude: [operatorTests],
          testTimeout: 5 * minutes,
        },
      },
      { test: { ...onCluster, name: 'slow', include: [slowTests], testTimeout: 20 * minutes } },
      {
        test: {
          ...onCluster,
          name: 'operators',
          include: [operatorTests],
          // One file leaves a core idle while its servers start, and three would starve them.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
          testTimeout: 20 * minutes,
          hookTimeout: 20 * minutes,
        },
      },
    ],
  },
});
