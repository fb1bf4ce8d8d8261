// A user who installs a generated package, meddles with it, and uninstalls it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Api } from '../../cluster/api.ts';
import { backUpAndRestore } from './backup.ts';
import type { Story } from '../checker/evidence.ts';
import type { Dice } from '../dice.ts';
import type { Lane } from '../executors.ts';
import { Faults } from './faults.ts';
import type { Network } from '../network.ts';
import { packageFiles } from '../package-files.ts';
import { generatePlans, type Plans, type TriggerName } from '../plans.ts';

class Stuck extends Error {}

const apiVersion = 'kplan.dev/v1';
const isUnfinished = ({ status }) => !['COMPLETE', 'FAILED', 'CANCELLED', 'SKIPPED'].includes(status?.state);

function isSettled({ metadata, status = {} as Record<string, never> }) {
  const { observedGeneration, activeRun, owed = [], failedRun } = status;
  return (
    observedGeneration === metadata.generation && !activeRun && (owed.length === 0 || Boolean(failedRun))
  );
}

export interface Setting {
  lane: Lane;
  asUser: Network['asUser'];
  instances(): ReturnType<Api['get']>;
  /** For how many milliseconds nothing at all may change before the Instance counts as stuck. */
  patience: number;
  withCommands: boolean;
}

export class User {
  readonly story: Story;
  /** The runs that it has seen to end. */
  readonly runs = new Set<string>();
  private readonly wanted = { A: 0, B: 0, version: 1 };
  private readonly kplan: string;
  private readonly configMaps: string;
  protected readonly faults: Faults;
  private triggered = 0;

  constructor(
    private readonly name: string,
    private readonly dice: Dice,
    private readonly setting: Setting,
    plans: Plans = generatePlans(dice, setting.withCommands),
  ) {
    this.story = {
      name,
      plans,
      writes: [],
      checkpoints: [],
      leftObjects: [],
      leftRuns: [],
    };
    this.kplan = `/apis/${apiVersion}/namespaces/${setting.lane.namespace}`;
    this.configMaps = `/api/v1/namespaces/${setting.lane.namespace}/configmaps`;
    this.faults = new Faults(setting.asUser, setting.lane.namespace, name);
  }

  async live() {
    try {
      await this.install();
      await this.meddle();
      await this.uninstall();
    } catch (error) {
      if (!(error instanceof Stuck)) throw error;
      this.story.stuck = error.message;
    }
  }

  protected async meddle() {
    const { dice } = this;
    // Only a controller watches for faults.
    const watched = this.setting.lane.attend ? 0 : 1;
    const odds = {
      A: 4,
      B: 3,
      version: 2,
      backup: 4,
      check: 3,
      cancel: 2,
      edit: 2,
      restore: 1.5,
      takeOver: 0.5,
      burst: 0.15,
      urgent: 3 * watched,
      routine: 1.5 * watched,
    };
    const acts = dice.some(4, 9, () => ({
      act: dice.weighted(odds),
      after: dice.chance(0.5) && dice.between(1, 2000),
    }));
    const [gateAfter, endsMidRun] = [dice.between(0, 4000), dice.chance(0.25)];
    const gate = sleep(gateAfter).then(() => this.putForeign(`${this.name}-gate`));
    for (const { act, after } of acts) {
      await (after && !['takeOver', 'restore'].includes(act) ? this.meanwhile(after) : this.checkpoint());
      await this.act(act);
    }
    await (endsMidRun ? this.meanwhile(1000) : this.checkpoint());
    await gate;
  }

  private get(path: string) {
    return this.setting.asUser((api) => api.get(path));
  }

  private create(kind: string, name: string, spec: object, labels?: object) {
    const body = { apiVersion, kind, metadata: { name, labels }, spec };
    return this.setting.asUser((api) => api.post(`${this.kplan}/${kind.toLowerCase()}s`, body));
  }

  protected putForeign(name: string) {
    const metadata = { name, annotations: { 'soak/foreign': 'true' } };
    return this.setting.asUser((api) => api.post(this.configMaps, { metadata }));
  }

  private spec() {
    const { version, ...parameters } = this.wanted;
    return { operatorVersion: `${this.name}-v${version}`, parameters };
  }

  private async install() {
    await this.putForeign(`${this.name}-foreign`);
    for (const version of [1, 2]) {
      const spec = {
        name: 'soak',
        version: `${version}.0.0`,
        files: packageFiles(this.story.plans, version),
      };
      await this.create('OperatorVersion', `${this.name}-v${version}`, spec);
    }
    await this.create('Instance', this.name, this.spec());
  }

  private trigger(plan: string, name = `${this.name}-${plan}-${this.triggered++}`) {
    return this.create('PlanRun', name, { instance: this.name, plan }, { 'kplan.dev/instance': this.name });
  }

  protected async act(act: string) {
    const patch = (path: string, body: object) => this.setting.asUser((api) => api.patch(path, body));
    const instance = `${this.kplan}/instances/${this.name}`;
    if (act === 'backup' || act === 'check') return this.trigger(act);
    if (act === 'edit') return this.edit();
    if (act === 'restore') return this.restore();
    if (act === 'urgent' || act === 'routine') return this.raiseFault(act);
    if (act === 'burst') return Promise.all(Array.from({ length: 5 }, () => this.trigger('backup')));
    if (act === 'takeOver') {
      const metadata = { labels: null, ownerReferences: null, annotations: { 'soak/foreign': 'true' } };
      return patch(`${this.configMaps}/${this.name}-dropped`, { metadata });
    }
    if (act === 'cancel') {
      const cancel = this.dice.chance(0.3) ? 'force' : 'graceful';
      const active = (await this.get(instance)).status?.activeRun;
      return (
        active &&
        patch(`${this.kplan}/planruns/${active}`, { spec: { cancel: this.cancels(active, cancel) } })
      );
    }
    this.wanted[act] = act === 'version' ? 2 : this.wanted[act] + 1;
    return patch(instance, { spec: this.spec() });
  }

  private async raiseFault(trigger: TriggerName) {
    const healsAfter = this.dice.chance(0.3) && this.dice.between(1, 1000);
    if (this.dice.chance(0.6)) {
      // The fault is likely to meet this run.
      await this.act(this.dice.weighted({ A: 1, backup: 1, check: 1 }));
      await sleep(this.dice.between(0, 800));
    }
    await this.faults.raise(trigger);
    if (healsAfter) await sleep(healsAfter).then(() => this.faults.heal(trigger));
  }

  /** Starts a run, and changes or scales away one of its objects as soon as there is one. */
  private async edit() {
    const { lane, asUser } = this.setting;
    const run = `${this.name}-backup-${this.triggered}`;
    await this.trigger('backup');
    const changes = [
      [`/apis/apps/v1/namespaces/${lane.namespace}/deployments`, { spec: { replicas: 0 } }],
      [this.configMaps, { data: { A: 'edited' } }],
    ] as const;
    for (let round = 0; round < 10; round += 1) {
      await this.meanwhile(200);
      for (const [path, change] of changes) {
        const { items } = await this.get(`${path}?labelSelector=kplan.dev/instance=${this.name}`);
        const applied = items.find(({ metadata }) => metadata.annotations?.['soak/run'] === run);
        if (applied) return asUser((api) => api.patch(`${path}/${applied.metadata.name}`, change));
      }
    }
    return undefined;
  }

  private async restore() {
    const { lane, asUser } = this.setting;
    // A failure names a generation of the spec, and a restored Instance counts those from 1 again.
    if (this.story.checkpoints.at(-1)?.failedRun) return;
    const window = { from: Date.now(), to: Infinity };
    (this.story.restores ??= []).push(window);
    const whenGone = () =>
      this.until(async ({ instance }) => {
        if (instance?.metadata.finalizers?.includes('kplan.dev/uninstall'))
          lane.attend?.(this.name, ['plan', 'resume']);
        return !instance;
      });
    await backUpAndRestore(asUser, { root: this.kplan, name: this.name }, whenGone);
    await this.checkpoint(['update']);
    window.to = Date.now();
  }

  private readonly forced = new Set<string>();

  /** A forced cancel cannot be taken back. */
  private cancels(run: string, how: string) {
    if (how === 'force') this.forced.add(run);
    return this.forced.has(run) ? 'force' : how;
  }

  /** The runs are costly to list, so that is left out while the Instance alone shows that it is busy. */
  private async look(inFull = false) {
    const instance = (await this.setting.instances()).find(({ metadata }) => metadata.name === this.name);
    const settled = instance && isSettled(instance);
    const list = `${this.kplan}/planruns?labelSelector=kplan.dev/instance=${this.name}`;
    const runs = settled || inFull ? (await this.get(list)).items : undefined;
    for (const run of runs ?? []) if (!isUnfinished(run)) this.runs.add(run.metadata.name);
    const open = runs?.filter(isUnfinished);
    return { instance, open, quiet: settled && open.length === 0 && this.faults.areRepaired(instance) };
  }

  private async meanwhile(time: number) {
    const { lane } = this.setting;
    if (lane.attend && !(await this.look()).quiet) lane.attend(this.name, ['plan', 'resume']);
    await sleep(time);
  }

  /** Looks again and again until `reached`. Progress is a change in a state, not in a message or a claim. */
  protected async until(
    reached: (sight: Awaited<ReturnType<User['look']>>) => Promise<boolean>,
    inFull = false,
  ) {
    let last = { states: '', at: 0 };
    for (let round = 1; ; round += 1) {
      const sight = await this.look(inFull || round % 30 === 0);
      if (await reached(sight)) return;
      if (!sight.open) continue;
      await sleep(1000);
      const states =
        JSON.stringify(sight.open)
          .match(/"(state|attempt|position|uid)":[^,]*/g)
          ?.join() ?? 'none';
      if (states !== last.states) last = { states, at: Date.now() };
      if (Date.now() - last.at > this.setting.patience) {
        const { claim, inventory: _inventory, ...status } = sight.instance?.status ?? {};
        const runs = sight.open.map(
          (run) => `${run.metadata.name} ${run.status?.state}: ${run.status?.message}`,
        );
        throw new Stuck(`no progress: ${JSON.stringify({ runs, claim, status })}`);
      }
    }
  }

  protected checkpoint(command = ['plan', 'resume']) {
    return this.until(async ({ instance, quiet }) => {
      if (!quiet) {
        this.setting.lane.attend?.(this.name, command);
        return false;
      }
      const { metadata, status } = instance;
      const seen = { generation: metadata.generation, failedRun: status.failedRun };
      this.story.checkpoints.push({ at: Date.now() + 1, wanted: { ...this.wanted }, ...seen });
      return true;
    });
  }

  private async uninstall() {
    const { lane, asUser } = this.setting;
    this.story.uninstalledAt = Date.now();
    if (!lane.attend) await asUser((api) => api.delete(`${this.kplan}/instances/${this.name}`));
    await this.until(async ({ instance }) => {
      if (!instance) return true;
      const { deleting, failedRun } = instance.status ?? {};
      if (lane.attend) lane.attend(this.name, ['uninstall']);
      else if (deleting && failedRun) await this.trigger('cleanup', `${failedRun}-again`);
      return false;
    });
    for (const version of [1, 2])
      await asUser((api) => api.delete(`${this.kplan}/operatorversions/${this.name}-v${version}`));
  }
}
