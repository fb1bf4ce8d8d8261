// The faults. Each is aimed at a primary: at its pod, or at its node and so at every Instance that has a server there.
import { setTimeout as sleep } from 'node:timers/promises';
import type { TestNode } from '../cluster/nodes.ts';
import type { Dice } from '../soak/dice.ts';
import { killController, leaderOf } from './controller.ts';
import { type Instance, isUnfinished } from './instance.ts';
import { now, type Stage } from './stage.ts';

export interface Aim {
  stage: Stage;
  dice: Dice;
  instance: Instance;
  /** The primary's pod and node. */
  server: string;
  node: TestNode;
}

export interface Fault {
  hits: 'pod' | 'node';
  /** Kubernetes will mark the node as lost. */
  losesNode?: boolean;
  /** Runs before the clock starts. */
  before?: (aim: Aim) => Promise<unknown>;
  inject: (aim: Aim) => Promise<unknown>;
  /** Runs while the fault lasts. If it resolves with a name, the fault counts as one of that kind. */
  meanwhile?: (aim: Aim) => Promise<string | undefined>;
}

/** Cuts a standby off until the primary has acknowledged writes that the standby lacks. */
export async function leaveBehind(stage: Stage, instance: Instance, node: TestNode) {
  await node.cutOff('peers');
  const since = now();
  await stage.until(
    'writes that a standby misses',
    () => instance.acks.filter(({ sent }) => sent > since).length >= 5,
  );
}

async function killControllerInFailover({ stage, dice, instance, server }: Aim) {
  const failover = () =>
    instance
      .runs()
      .find((run) => run.spec.plan === stage.service.failoverPlan && run.status?.state === 'IN_PROGRESS');
  const isOver = () => instance.latest.server !== server;
  await stage.until('a failover to begin', () => failover() ?? isOver());
  const name = failover()?.metadata.name;
  await sleep(dice.between(0, 800));
  const leader = await leaderOf(stage);
  if (!name || !leader) return 'node';
  await killController(stage, leader);
  // A kill that came too late must not pass for one in mid-failover.
  return isUnfinished(await stage.objects.get('PlanRun', name)) ? undefined : 'node';
}

async function killProcess({ stage: { kubectl, service }, server }: Aim) {
  const { code, output } = await kubectl([
    'exec',
    server,
    '-c',
    service.container,
    '--',
    ...service.killCommand!,
  ]);
  // 137: the container ended with the server, and took the command with it.
  if (code !== 0 && code !== 137) throw new Error(`the process in ${server} was not killed: ${output}`);
}

function killContainer({ stage, instance, server, node }: Aim) {
  const { containerStatuses } = instance.pod(server).status;
  return node.killContainer(
    containerStatuses.find(({ name }) => name === stage.service.container).containerID,
  );
}

/** As in an upgrade of the cluster. Writes must go on while each node is empty. */
async function drainEach({ stage, instance, node: first }: Aim) {
  for (const node of new Set([first, ...stage.cluster.nodes])) {
    await node.drain();
    const drained = now();
    await stage.until(`a write while ${node.name} is drained`, () => instance.ackAfter(drained));
    await node.restore();
    await stage.until(`${instance.name} to be at rest`, () => instance.isAtRest());
  }
}

const lostNode = { hits: 'node', losesNode: true } as const;

export const faults = {
  process: { hits: 'pod', inject: killProcess },
  container: { hits: 'pod', inject: killContainer },
  pod: { hits: 'pod', inject: ({ stage, server }) => stage.objects.remove('Pod', server) },
  'pod-forced': {
    hits: 'pod',
    inject: ({ stage, server }) => stage.objects.remove('Pod', server, { gracePeriodSeconds: 0 }),
  },
  node: { ...lostNode, inject: ({ node }) => node.kill() },
  frozen: { ...lostNode, inject: ({ node }) => node.freeze() },
  'cut-from-all': { ...lostNode, inject: ({ node }) => node.cutOff('all') },
  'cut-from-api': { ...lostNode, inject: ({ node }) => node.cutOff('api') },
  'cut-from-peers': { hits: 'node', inject: ({ node }) => node.cutOff('peers') },
  drain: { hits: 'node', inject: ({ node }) => node.drain() },
  'drain-each': { hits: 'node', inject: drainEach },
  // The standbys differ, so it matters which is promoted.
  'standby-behind': {
    ...lostNode,
    before: ({ stage, dice, instance, node }) =>
      leaveBehind(
        stage,
        instance,
        stage.cluster.nodes.filter((other) => other !== node)[dice.between(0, 1)]!,
      ),
    inject: async ({ stage, node }) => {
      await node.kill();
      await Promise.all(
        stage.cluster.nodes.filter((other) => other !== node).map((other) => other.restore()),
      );
    },
  },
  controller: { ...lostNode, inject: ({ node }) => node.kill(), meanwhile: killControllerInFailover },
} satisfies Record<string, Fault>;

export type FaultName = keyof typeof faults;
