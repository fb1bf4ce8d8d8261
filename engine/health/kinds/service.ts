// Judges the health of a Service.
import type { KubeObject } from '../../api/kube-object.ts';
import { eventsAbout, latestMessage } from '../pods/events.ts';
import type { Evidence } from '../evidence.ts';
import { because, healthy, waiting, type Verdict } from '../verdict.ts';

/** The fields of a Service that this rule reads. */
export interface Service extends KubeObject {
  spec?: { type?: string; externalIPs?: string[] };
  status?: { loadBalancer?: { ingress?: unknown[] } };
}

// Endpoints are not asked for: a Service is often applied before its pods.
export function judgeService(service: Service, evidence: Evidence): Verdict {
  const { spec, status } = service;
  if (spec?.type !== 'LoadBalancer') return healthy('ready');
  if (status?.loadBalancer?.ingress?.length || spec.externalIPs?.length)
    return healthy('has an external address');
  const warnings = eventsAbout(service, evidence).filter(({ type }) => type === 'Warning');
  return waiting(because('its load balancer has no address yet', latestMessage(warnings)));
}
