// Declares what the caller of a write tells it, apart from the object.
import type { KubeObject, ObjectRef } from '../../api/kube-object.ts';
import type { Wanted } from '../../package/prediction/wanted.ts';
import type { Owner } from '../owner.ts';

/** A Child is an Instance that one of the package's tasks writes. */
export interface Child {
  name: string;
  wanted?: Wanted;
}

/** Surroundings describe the package that the written object comes from. */
export interface Surroundings {
  /** False for an object of the Instance that this rollout is going to prune. */
  isWanted(ref: ObjectRef): boolean | Promise<boolean>;
  /** What the package's tasks apply, as far as it can be rendered now. A namespace may be left out. */
  yielded(): KubeObject[];
  /** The children that its tasks write, and what each will want, where that can be told now. */
  children(): Child[];
  hasScaleTask: boolean;
}

/** WriteOptions say whose the object is, and how to write it. */
export interface WriteOptions {
  owner: Owner;
  /** Look before writing. Otherwise creation is tried first, which saves a request. */
  probablyExists: boolean;
  preserve?: string[];
  dryRun?: boolean;
  surroundings?: Surroundings;
  /** In a dry run, the objects of this Helm release count as taken over. */
  helmRelease?: string;
  /** Is called with what the write has changed besides the fields given. */
  warn?: (message: string) => void;
  /** Is called with an unwanted object that had to be deleted before the pruning. */
  onRemoved?: (object: KubeObject) => Promise<void>;
}
