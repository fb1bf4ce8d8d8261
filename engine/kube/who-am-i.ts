// This module asks the API server which user a connection acts as.
import type { Cluster } from './cluster.ts';
import { ApiError } from './errors.ts';

/** Returns nothing if the server will not say, as before Kubernetes 1.28. */
export async function whoAmI(cluster: Cluster): Promise<string | undefined> {
  const apiVersion = 'authentication.k8s.io/v1';
  try {
    const { status } = await cluster.request<{ status: { userInfo: { username: string } } }>({
      method: 'POST',
      path: `/apis/${apiVersion}/selfsubjectreviews`,
      body: { apiVersion, kind: 'SelfSubjectReview' },
      action: { verb: 'ask', target: 'who you are' },
    });
    return status.userInfo.username;
  } catch (error) {
    if (error instanceof ApiError && [403, 404].includes(error.status)) return undefined;
    throw error;
  }
}
