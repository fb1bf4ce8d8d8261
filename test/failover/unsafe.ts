// The round in which failing over would lose commits: the only server that is left is a standby that has fallen behind.
import { leaderOf } from './controller.ts';
import { leaveBehind } from './faults.ts';
import { isUnfinished } from './instance.ts';
import type { Play } from './round.ts';
import { GaveUp, now } from './stage.ts';

/** Resolves with the words of the refusal, or with what happened in its place. */
export async function playUnsafeRound({ stage, target: instance }: Play) {
  const { cluster, service } = stage;
  const { server: primary } = instance.latest;
  // A controller must survive, or nothing would refuse. The leader is best, since it need not be elected.
  const candidates = [await leaderOf(stage), ...stage.controllers()].flatMap(
    (pod) => pod?.spec.nodeName ?? [],
  );
  const survivor = cluster.nodeNamed(candidates.find((name) => name !== instance.nodeOf(primary).name));

  await leaveBehind(stage, instance, survivor);
  await Promise.all(cluster.nodes.filter((node) => node !== survivor).map((node) => node.kill()));
  const since = now();
  const earlier = new Set(instance.runs().flatMap((run) => (isUnfinished(run) ? [] : run.metadata.uid)));
  const isRefusal = ({ metadata, spec, status }) =>
    !earlier.has(metadata.uid) &&
    spec.plan === service.failoverPlan &&
    status?.state === 'FAILED' &&
    service.refusal!.test(status.message);
  await survivor.restore();
  try {
    const end = await stage.until(
      'the failover to be refused',
      () => instance.ackAfter(since) ?? instance.runs().find(isRefusal),
    );
    if (end.status) return { refusal: end.status.message, problems: [] };
    return { problems: [`not-refused: ${end.server} took writes, though it was behind`] };
  } catch (error) {
    if (!(error instanceof GaveUp)) throw error;
    return { problems: [`not-refused: ${error.message}`] };
  } finally {
    await Promise.all(cluster.nodes.map((node) => node.restore()));
  }
}
