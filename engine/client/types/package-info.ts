// What the client says about a stored package. These types are public.
import type { Parameter } from '../../../schemas/generated/operator.ts';

/** A declaration, with what follows from it. A secret one has no `default`, `enum` or `const`. */
export type ParameterInfo = Parameter & { isSecret: boolean; isRequired: boolean };

/** The outline of one plan. */
export interface PlanInfo {
  name: string;
  description?: string;
  /** It tests the service as a client does. */
  check: boolean;
  /** Only the package itself runs it. */
  internal: boolean;
  strategy: 'serial' | 'parallel';
  phases: { name: string; strategy: 'serial' | 'parallel' }[];
  parameters: ParameterInfo[];
}

/** What a form or a picture needs to know of a package. */
export interface PackageInfo {
  name: string;
  version: string;
  appVersion?: string;
  description?: string;
  parameters: ParameterInfo[];
  plans: PlanInfo[];
  tasks: { name: string; kind: string }[];
}
