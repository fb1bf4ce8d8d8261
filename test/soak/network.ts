// The faults between the executors and the API server, and the user's own way to it.
import { setTimeout as sleep } from 'node:timers/promises';
import { Api, RefusedError } from '../cluster/api.ts';
import type { TestCluster } from '../cluster/cluster.ts';
import { eventually } from '../support/eventually.ts';
import { type Fault, type SeenRequest, startFaultProxy } from '../support/fault-proxy.ts';
import type { Dice } from './dice.ts';

const faults = {
  drop: 'drop',
  stall: 'stall',
  'lost reply': 'lose-reply',
  409: { status: 409 },
  410: { status: 410, reason: 'Expired' },
  429: { status: 429, headers: { 'retry-after': '1' } },
  500: { status: 500 },
} satisfies Record<string, Fault>;

/** In a thousand requests. */
function oddsFor({ method, watch }: SeenRequest) {
  const common = { none: 950, delay: 20, drop: 7, stall: 0.5, 429: 5, 500: 5 };
  if (watch) return { ...common, 410: 15 };
  // Only a write that names a version can conflict. For a POST or a DELETE, 409 would be a lie about the object.
  return method === 'GET' ? common : { ...common, 'lost reply': 12, 409: method === 'PATCH' ? 7 : 0 };
}

export async function openNetwork(cluster: TestCluster, dice: Dice, count: (fault: string) => void) {
  const proxy = await startFaultProxy({ kubeconfig: cluster.kubeconfig, forgetful: true });
  const api = new Api(cluster.kubeconfig);
  const state = { faulty: true, restarting: false, userCalls: 0 };
  const inFlight = new Set<SeenRequest>();

  function sweep() {
    for (const seen of inFlight)
      if (seen.status !== undefined || performance.now() - seen.at > 60_000) inFlight.delete(seen);
  }
  const sweeper = setInterval(sweep, 50);

  proxy.intercept(async (seen) => {
    const name = state.faulty ? dice.weighted(oddsFor(seen)) : 'none';
    if (name !== 'none') count(name);
    if (name === 'delay') await sleep(dice.between(20, 1500));
    if (state.restarting) return 'drop';
    const fault: Fault | undefined = faults[name];
    if (seen.method !== 'GET' && (!fault || fault === 'lose-reply')) inFlight.add(seen);
    return fault;
  });

  /** Tries until the server gives an answer that means something. Gone, or there already, is undefined. */
  const asUser = <T>(call: (api: Api) => Promise<T>) =>
    eventually(
      async () => {
        if (state.restarting) throw new Error('the API server is restarting');
        state.userCalls += 1;
        try {
          return await call(api);
        } catch (error) {
          if (
            error instanceof RefusedError &&
            [404, 409].includes(error.status) &&
            error.message.includes('"details":{"name"')
          )
            return undefined;
          throw error;
        } finally {
          state.userCalls -= 1;
        }
      },
      { timeout: 300_000 },
    );

  return {
    proxy,
    asUser,
    calm: () => void (state.faulty = false),
    /** Writes drain first: a killed server would not log them, and the checker would be blind. */
    async restartApiServer() {
      state.restarting = true;
      await eventually(() => {
        if (inFlight.size + state.userCalls > 0) throw new Error('writes are still in flight');
      });
      await sleep(500);
      await cluster.restartApiServer();
      state.restarting = false;
    },
    close() {
      clearInterval(sweeper);
      proxy.close();
      api.close();
    },
  };
}

export type Network = Awaited<ReturnType<typeof openNetwork>>;
