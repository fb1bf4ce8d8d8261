// Keeps the previews that pages have been shown, and carries out each of them at most once.
import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { openApprovals } from '../../../engine/api/explain/advice.ts';
import { isFinished } from '../../../engine/api/kplan-objects.ts';
import { InputError, type Status } from '../../../engine/index.ts';
import { canonicalJson } from '../../../engine/util/json.ts';
import type { ActionRequest, ActionResult, Preview } from '../../api/actions.ts';
import type { ServerContext } from '../context.ts';
import { Refusal } from '../failures.ts';
import type { Packages } from '../streams/packages.ts';
import type { Executions } from './executions.ts';
import { type Proposal, propose } from './proposals.ts';

const PREVIEW_LIFETIME = 15 * 60_000;
const EXECUTES_HERE =
  'No controller serves this Instance, so kplan ui executes the run itself, with your credentials. You may close this tab. If kplan ui is stopped, the run waits until it is resumed.';

interface Offer {
  request: ActionRequest;
  proposal: Proposal;
  /** What the preview took for granted. */
  basis: string;
  /** The Instance's generation at the preview. */
  generation: number;
  /** When the preview was asked for, by `performance.now()`. */
  askedAt: number;
  result?: Promise<ActionResult>;
  answeredAt?: number;
}

function basisOf({ action }: ActionRequest, { instance: { metadata }, run }: Status): string {
  const ofRun = [run?.metadata.uid, isFinished(run?.status?.state)];
  if (action === 'approve') return JSON.stringify([ofRun, run && openApprovals(run)]);
  // To take a run from the queue is not the same as to stop it part of the way through.
  if (action === 'cancel') return JSON.stringify([ofRun, run?.status?.startedAt]);
  return JSON.stringify([metadata.uid, metadata.generation, action === 'resume' && ofRun]);
}

/** The actions of one server. */
export class Actions {
  /** A proposal holds the secrets that the user has typed, so it is not kept for long. */
  private readonly offers = new LRUCache<string, Offer>({
    max: 100,
    ttl: PREVIEW_LIFETIME,
    ttlAutopurge: true,
  });

  constructor(
    private readonly context: ServerContext,
    private readonly packages: Packages,
    private readonly executions: Executions,
  ) {}

  async preview(request: ActionRequest): Promise<Preview> {
    const askedAt = performance.now();
    const { context } = this;
    const [status, hasController] = await Promise.all([
      context.client.status(request),
      context.client.hasController(request),
    ]);
    const proposal = await propose(request, {
      ...status,
      context,
      hasController,
      readPackage: (name = status.instance.spec.operatorVersion) =>
        this.packages.get(request.namespace, name),
    });
    const id = randomUUID();
    const { generation = 0 } = status.instance.metadata;
    this.offers.set(id, { request, proposal, askedAt, generation, basis: basisOf(request, status) });
    const { summary, dangers, notes, command, diff, executesHere } = proposal;
    return {
      id,
      summary,
      dangers,
      command,
      diff,
      executesHere,
      notes: executesHere ? [...notes, EXECUTES_HERE] : notes,
    };
  }

  confirm(id: string): Promise<ActionResult> {
    const offer = this.offers.get(id);
    if (!offer) throw new Refusal('conflict', 'This preview has expired. Ask for a new one.');
    offer.result ??=
      this.resultOfTwin(offer) ?? this.carryOut(offer).finally(() => (offer.answeredAt = performance.now()));
    return offer.result;
  }

  /** A double click may also make two previews. A user who means the action twice asks again after the first answer. */
  private resultOfTwin({ request, askedAt, basis }: Offer): Promise<ActionResult> | undefined {
    const text = canonicalJson(request);
    const twin = [...this.offers.values()].find(
      (other) =>
        other.result &&
        other.basis === basis &&
        (other.answeredAt ?? Infinity) > askedAt &&
        canonicalJson(other.request) === text,
    );
    return twin?.result;
  }

  private async carryOut({ request, proposal, basis, generation }: Offer): Promise<ActionResult> {
    const { client } = this.context;
    const hasMoved = async (): Promise<boolean> => basisOf(request, await client.status(request)) !== basis;
    const refuseIfMoved = async (): Promise<void> => {
      if (!(await hasMoved())) return;
      const what = 'run' in request && request.run ? `Run ${request.run}` : `Instance ${request.instance}`;
      throw new Refusal(
        'conflict',
        `${what} has changed since this preview, so nothing was done. Look at it again.`,
      );
    };
    await refuseIfMoved();
    try {
      return await this.executions.start(request, proposal, { generation, isWritten: hasMoved });
    } catch (error) {
      // The client refuses a change that came between the check above and its own write.
      if (error instanceof InputError) await refuseIfMoved();
      throw error;
    }
  }
}
