// One round: a fault, the wait until writes resume, and the repair.
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { lastLines } from '../cluster/command.ts';
import type { Dice } from '../soak/dice.ts';
import { type Aim, type Fault, faults } from './faults.ts';
import type { Outcome } from './figures.ts';
import { asFlags, type Instance } from './instance.ts';
import type { Round } from './schedule.ts';
import { now, type Stage } from './stage.ts';

export interface Play {
  stage: Stage;
  instances: Instance[];
  /** The Instance whose turn it is. */
  target: Instance;
  dice: Dice;
  number: number;
}

/** Resolves when the update is under way, with a function that waits for its end and returns its problems. */
async function beginUpdate({ stage, target, dice, number }: Play) {
  const parameters = asFlags(stage.service.update(number));
  const uids = () => target.servers.map((server) => target.pod(server)?.metadata.uid).join();
  const before = uids();
  let problems: string[] | undefined;
  void stage.kplan(['update', '--instance', target.name, ...parameters]).then(({ code, output }) => {
    problems = code === 0 ? [] : [`update-failed: ${target.name}: ${lastLines(output)}`];
  });
  await stage.until('the update to replace a pod', () => problems ?? uids() !== before);
  await sleep(dice.between(0, 3000));
  return () => stage.until('the update to end', () => problems);
}

/** The target's primary comes first. A fault of its node hits the other primaries there too. */
function takeAim({ stage, instances, target, dice }: Play, fault: Fault): Aim[] {
  const aims = [target, ...instances.filter((instance) => instance !== target)].map((instance) => {
    const { server } = instance.latest;
    return { stage, dice, instance, server, node: instance.nodeOf(server) };
  });
  return fault.hits === 'pod' ? aims.slice(0, 1) : aims.filter(({ node }) => node === aims[0]!.node);
}

/** The first write that succeeds again after the fault. */
async function resumption({ stage, instance, server }: Aim, round: Round, began: number) {
  const old = instance.acks.findLast((ack) => ack.server === server && ack.sent < began)!;
  const first = await stage.until(`writes to ${instance.name} to resume`, () =>
    instance.ackAfter(began, (ack) => ack.process !== old.process || ack.server !== server),
  );
  if (first.server !== server || round.duringUpdate) return first;
  // A server that restarts may serve for a moment before a failover replaces it. Then only its successor counts.
  await stage.until(`${instance.name} to be at rest`, () => instance.isAtRest());
  const rested = now();
  const { term } = await stage.until(`a write to ${instance.name}`, () => instance.ackAfter(rested));
  return term === first.term ? first : instance.ackAfter(began, (ack) => ack.term > first.term)!;
}

async function measure(aim: Aim, round: Round, began: number) {
  const { stage, instance, server, node } = aim;
  const fault: Fault = faults[round.fault];
  const resumed = await resumption(aim, round, began);
  const last = instance.acks.findLast(
    (ack) => ack.route === 'service' && ack.acknowledged < resumed.acknowledged,
  )!;
  const marked = fault.losesNode
    ? await stage.until(`${node.name} to be marked`, () => stage.lostAt.get(node.name))
    : undefined;
  const since = (time: number) => Math.round(resumed.acknowledged - time) / 1000;
  return {
    instance: instance.name,
    at: new Date(began).toISOString(),
    from: server,
    to: resumed.server,
    afterFault: since(began),
    afterMark: marked && since(marked),
    withoutWrites: since(last.acknowledged),
    load: loadavg()[0]!,
  };
}

/** Resolves with an outcome for each primary that was hit, and with what went wrong. */
export async function playRound(play: Play, round: Round) {
  const { stage } = play;
  const fault: Fault = faults[round.fault];
  const endUpdate = round.duringUpdate ? await beginUpdate(play) : undefined;
  const aims = takeAim(play, fault);
  await fault.before?.(aims[0]!);
  const began = now();
  const kind = fault.inject(aims[0]!).then(() => fault.meanwhile?.(aims[0]!));
  const hit = aims.map(async (aim): Promise<Outcome> => {
    const [figures, counted = round.fault] = await Promise.all([measure(aim, round, began), kind]);
    return { round: play.number, fault: counted, duringUpdate: round.duringUpdate, ...figures };
  });
  const results = await Promise.allSettled(hit);
  // A former primary that is still alive gets the time to acknowledge a write beside its successor.
  if (fault.hits === 'node') await sleep(1000);
  if (fault.hits === 'node') await Promise.all(stage.cluster.nodes.map((node) => node.restore()));
  return {
    outcomes: results.flatMap((result) => (result.status === 'fulfilled' ? result.value : [])),
    problems: [
      ...results.flatMap((result) =>
        result.status === 'rejected' ? `not-resumed: ${result.reason.message}` : [],
      ),
      ...((await endUpdate?.()) || []),
    ],
  };
}
