// This module describes a permission that doctor asks the API server about.

/** An access names what a request is made to. */
export interface Access {
  group: string;
  resource: string;
  subresource?: string;
  name?: string;
  namespace?: string;
  /** Instead of a resource, a path such as /metrics. */
  url?: string;
}

/** A demand is an access with its verbs. For each verb it says what needs it. */
export type Demand = Access & { verbs: Map<string, string> };
