// Puts a run's objects into the Instance's inventory before they are written, with one write for many steps.
import { keyOf, refOf } from '../api/kube-object.ts';
import type { Inventory, Yielded } from '../objects/inventory.ts';

const keyOfYielded = ({ object }: Yielded): string => keyOf(refOf(object));

/** A RunInventory remembers which entries this executor has stored, and which of them were only predicted. */
export class RunInventory {
  /** The template of each object whose entry this executor has stored. */
  private readonly stored = new Map<string, string>();
  /** The objects that are in the inventory only because they were predicted. No task has got to them yet. */
  private readonly predicted = new Map<string, Yielded>();
  private predicting: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly inventory: Inventory,
    private readonly prunable: boolean,
  ) {}

  /** Resolves once the objects' entries are stored, with the keys of those that probably exist. */
  async add(objects: Yielded[]): Promise<Set<string>> {
    const known = this.take(objects);
    await this.inventory.add(objects, { prunable: this.prunable });
    return known;
  }

  /** Works like `add`. If a write is needed, it also stores what `predict` returns, which includes `objects`. */
  addWithPrediction(objects: Yielded[], predict: () => Promise<Yielded[]>): Promise<Set<string>> {
    const add = async (): Promise<Set<string>> => {
      if (!this.areStored(objects)) await this.store(this.withoutSpared(await predict(), objects));
      return this.take(objects);
    };
    // Parallel steps go one after another, because the first one's prediction covers the others.
    const added = this.predicting.then(add);
    this.predicting = added.catch(() => {});
    return added;
  }

  /**
   * Removes the entries of objects that the run never reached, so that they are not mistaken for the Instance's own.
   */
  forgetPredicted(): void {
    const entries = this.inventory.entriesLike([...this.predicted.values()]);
    const unused = entries.filter((entry) => this.predicted.get(keyOf(entry))?.template === entry.template);
    if (unused.length > 0) this.inventory.remove(unused);
    this.predicted.clear();
  }

  /**
   * Pruning spares what a triggered run named, such as a backup, and what kplan 0.1.0 left in place. A rollout
   * changes that only when it gets to the object, because it may fail before then.
   */
  private withoutSpared(predicted: Yielded[], current: Yielded[]): Yielded[] {
    if (!this.prunable) return predicted;
    const entries = this.inventory.entriesLike(predicted);
    const spared = new Set(
      entries
        .filter(({ namedBy, prunable }) => (namedBy ? namedBy === 'triggeredRun' : !prunable))
        .map(keyOf),
    );
    for (const each of current) spared.delete(keyOfYielded(each));
    return predicted.filter((each) => !spared.has(keyOfYielded(each)));
  }

  private async store(objects: Yielded[]): Promise<void> {
    const known = this.keysInInventory(objects);
    for (const each of objects.filter((one) => !known.has(keyOfYielded(one))))
      this.predicted.set(keyOfYielded(each), each);
    await this.inventory.add(objects, { prunable: this.prunable });
    for (const each of objects) this.stored.set(keyOfYielded(each), each.template);
  }

  /** A Delete task may have removed an entry since it was stored. */
  private areStored(objects: Yielded[]): boolean {
    const entries = this.inventory.entriesLike(objects);
    const templates = new Map(entries.map((entry) => [keyOf(entry), entry.template]));
    return objects.every((each) =>
      [this.stored, templates].every((known) => known.get(keyOfYielded(each)) === each.template),
    );
  }

  /** Notes that the objects are about to be written. Returns the keys of those that probably exist. */
  private take(objects: Yielded[]): Set<string> {
    const known = this.keysInInventory(objects);
    for (const key of objects.map(keyOfYielded)) if (this.predicted.delete(key)) known.delete(key);
    return known;
  }

  private keysInInventory(objects: Yielded[]): Set<string> {
    return new Set(this.inventory.entriesLike(objects).map(keyOf));
  }
}
