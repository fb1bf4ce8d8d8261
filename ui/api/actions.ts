// Declares the actions. Each has two requests: a preview, which writes nothing, and then the confirmation of that preview.
import type { DiffView, InstanceId, RunId } from './views.ts';

/** Values by name, each as the text that `-p NAME=TEXT` takes. */
export type Texts = Record<string, string>;

/** What the user wants to do. For `update`, give only the parameters that the user has changed. */
export type ActionRequest =
  | ({ action: 'trigger'; plan: string; args: Texts } & InstanceId)
  | ({ action: 'update'; parameters: Texts; reset: string[] } & InstanceId)
  | ({ action: 'rollback' } & InstanceId)
  | ({ action: 'resume'; run?: string } & InstanceId)
  | ({ action: 'approve' } & RunId)
  | ({ action: 'cancel'; force?: boolean } & RunId);

/** What an action would do. It has passed the checks of the command. */
export interface Preview {
  /** Confirm the action with this. However often it is confirmed, it acts once and gives the same answer. */
  id: string;
  /** One sentence, such as "Run plan backup on zk." */
  summary: string;
  /** Each way in which it can destroy or interrupt something. If there is any, ask the user first. */
  dangers: string[];
  notes: string[];
  /** The command that does the same, quoted for a shell. It has a placeholder for each secret. */
  command: string;
  /** It is present for an update and a rollback, if the user may read what it needs. */
  diff?: DiffView;
  /** True if no controller serves the Instance, so that `kplan ui` executes the run itself. `notes` says so too. */
  executesHere: boolean;
}

/** The answer to a confirmation. It comes as soon as the run exists, and the run goes on without the page. */
export interface ActionResult {
  message: string;
  /** The run to show next, if there is one. */
  run?: RunId;
}

/** The body of every answer that is not a success. */
export interface Failure {
  /**
   * `input`: a check has refused the request. `conflict`: something has changed since the preview, or the preview has
   * expired, so ask for a new one. `failed`: anything else. The others mean what the states of a connection do.
   */
  kind:
    | 'input'
    | 'conflict'
    | 'readOnly'
    | 'failed'
    | 'lost'
    | 'expired'
    | 'forbidden'
    | 'noCrds'
    | 'serverGone'
    | 'badToken';
  message: string;
  /** The messages that concern single fields of a form, by the field's name. */
  fields?: Record<string, string>;
  command?: string;
}
