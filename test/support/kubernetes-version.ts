// Lets a test say which Kubernetes it needs, since the suite also runs on an older one.
import type { TestContext } from 'vitest';
import { testApi } from './test-api.ts';

/** Skips the test on a cluster older than `version`, such as `1.32`, which is where `feature` begins. */
export async function requireKubernetes(
  context: Pick<TestContext, 'skip'>,
  version: string,
  feature: string,
) {
  const { gitVersion } = await testApi().get('/version');
  const minorOf = (text: string) => Number(text.split('.')[1]);
  if (minorOf(gitVersion) >= minorOf(version)) return;
  context.skip(`${feature} needs Kubernetes ${version}, and the cluster runs ${gitVersion}`);
}
