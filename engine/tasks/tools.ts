// This module declares the tools that a running task has, apart from the services of its run.
import type { Problem } from '../api/kplan-objects.ts';
import type { Pod } from '../health/built-in-kinds.ts';
import type { Cluster } from '../kube/cluster.ts';
import type { Owner } from '../objects/owner.ts';
import type { Package } from '../package/package.ts';
import type { Scope } from '../template/scope.ts';
import type { Json, JsonObject } from '../util/json.ts';
import type { UnfinishedCommands } from './commands/marks.ts';
import type { ProgressStore } from './progress.ts';

/** Says which object the task waits for, and why. Repeating the same text costs nothing. */
export type Report = (message: string, problem?: Problem) => void;

/** A task uses these to reach the cluster, to render its spec and to tell the user what it does. */
export interface TaskTools extends ProgressStore {
  /** It acts as the Instance's account, aborts with `signal`, and writes only while the lock is held. */
  cluster: Cluster;
  /** Render a spec with `SpecFields`, or with `package.templates.renderValue(value, scope)`. */
  package: Package;
  scope: Scope;
  owner: Owner;
  unfinishedCommands: UnfinishedCommands;
  report: Report;
  warn(message: string): void;
  /** The run masks messages, logs and outputs by itself. A task needs this only before it shortens text. */
  redact(text: string): string;
  secrets: {
    /** Masks the values of the pods' Secrets from now on. Returns the reason if some of them cannot be known. */
    learn(pods: Pod[]): Promise<string | undefined>;
    /** Masks these texts from now on. */
    mask(texts: string[]): void;
    /** Masks these outputs whole, because they come from a pod whose Secrets are not all known. */
    distrust(outputs: JsonObject): void;
    /** Whether the text holds a value that is, or may be, a secret. */
    holds(text: string): boolean;
    /** Evaluates an output with these extra names. What it makes from a secret is masked from now on. */
    evaluate(expression: string, names: JsonObject): Json;
  };
  /** Repeats `action` while it fails with an error that may go away, and shows the error meanwhile. */
  retrying<T>(action: () => Promise<T>): Promise<T>;
}
