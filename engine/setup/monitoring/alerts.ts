// Defines the alert rules for one controller. docs/monitoring.md says what to do about each.

/** An AlertRule is one alerting rule in Prometheus's format. */
export interface AlertRule {
  alert: string;
  expr: string;
  for?: string;
  labels: Record<string, string>;
  annotations: { summary: string; description: string };
}

const BY_INSTANCE = 'kplan_namespace, kplan_instance';
const BY_PLAN = `${BY_INSTANCE}, plan`;
const INSTANCE = 'Instance {{ $labels.kplan_namespace }}/{{ $labels.kplan_instance }}';
const PLAN = `Plan {{ $labels.plan }} of ${INSTANCE}`;

function command(words: string): string {
  return `kplan ${words} --instance {{ $labels.kplan_instance }} -n {{ $labels.kplan_namespace }}`;
}

/** Alertmanager routes by `namespace`, so these alerts carry the Instance's namespace under that name too. */
function aboutInstance(severity: string): Record<string, string> {
  return { severity, namespace: '{{ $labels.kplan_namespace }}' };
}

function instanceAlerts(job: string): AlertRule[] {
  // Each series is read over the last three minutes and without its pod's labels. So a change of leader neither
  // resolves an alert nor restarts its `for`, and two pods never raise it twice.
  const latest = (aggregate: string, by: string, metric: string): string =>
    `${aggregate} by (${by}) (last_over_time(${metric}{job="${job}"}[3m]))`;
  const nextRun = latest('max', BY_PLAN, 'kplan_plan_next_run_timestamp_seconds');
  const lastFailure = latest('max', BY_PLAN, 'kplan_plan_last_failure_timestamp_seconds');
  const recentApproval = `max by (${BY_PLAN}) (max_over_time(kplan_run_awaiting_approval{job="${job}"}[1h]))`;
  return [
    {
      alert: 'KplanInstanceNotReady',
      expr: `${latest('min', BY_INSTANCE, 'kplan_instance_ready')} == 0`,
      for: '15m',
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${INSTANCE} has not been Ready for 15 minutes.`,
        description: `For the cause: ${command('doctor')}`,
      },
    },
    {
      alert: 'KplanRunFailed',
      // A plan that was triggered once may never run again, so its alert ends after a day.
      expr: `${latest('max', BY_PLAN, 'kplan_plan_failed')} == 1\nand (time() - ${lastFailure} < 86400\n  or ${nextRun})`,
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${PLAN} has failed.`,
        description: `For the cause: ${command('plan history')}`,
      },
    },
    {
      alert: 'KplanRunStuck',
      expr: `${latest('max', BY_PLAN, 'kplan_run_age_seconds')} > 3600\nunless ${recentApproval} == 1`,
      for: '5m',
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${PLAN} has not finished after {{ $value | humanizeDuration }}.`,
        description: `To see what it waits for: ${command('plan status')}`,
      },
    },
    {
      alert: 'KplanApprovalWaiting',
      expr: `${latest('max', BY_PLAN, 'kplan_run_awaiting_approval')} == 1`,
      for: '15m',
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${PLAN} has waited for an approval for 15 minutes.`,
        description: `Read the request with ${command('plan status')}, then run kplan plan approve or cancel.`,
      },
    },
    {
      alert: 'KplanScheduleOverdue',
      // After an outage, `for` gives the new leader time to catch up.
      expr: `time() - ${nextRun} > 1500`,
      for: '5m',
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${PLAN} should have started {{ $value | humanizeDuration }} ago.`,
        description: `To see what is in its way: ${command('plan status')}`,
      },
    },
    {
      alert: 'KplanScheduleInvalid',
      expr: `${latest('max', BY_INSTANCE, 'kplan_instance_schedule_invalid')} == 1`,
      for: '5m',
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${INSTANCE} has a schedule that cannot run.`,
        description: `For the cause: ${command('schedule list')}`,
      },
    },
    {
      alert: 'KplanTriggerTrouble',
      expr: `${latest('max', BY_INSTANCE, 'kplan_instance_trigger_trouble')} == 1`,
      for: '5m',
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${INSTANCE} has a trigger that cannot see, or that keeps firing.`,
        description: `For the cause: ${command('doctor')}`,
      },
    },
    {
      alert: 'KplanCertificateExpiring',
      expr: `${latest('max', BY_INSTANCE, 'kplan_certificate_expiring')} == 1`,
      for: '5m',
      labels: aboutInstance('warning'),
      annotations: {
        summary: `${INSTANCE} has a certificate that is close to its expiry.`,
        description: `For its name and what renews it: ${command('doctor')}`,
      },
    },
  ];
}

/** `job` is the label of the controller's series, and `namespace` is where its pods run. */
export function alertRules(job: string, namespace: string): AlertRule[] {
  const leader = `kplan_leader{job="${job}"}`;
  return [
    ...instanceAlerts(job),
    {
      alert: 'KplanNoLeader',
      // The first line also holds with no pod up. The second finds one namespace among several that has no leader.
      expr: `absent(${leader} == 1)\nor (max by (scope) (${leader}) == 0 and on () max(${leader}) == 1)`,
      for: '5m',
      labels: { severity: 'critical', namespace, job },
      annotations: {
        summary: `Controller ${job} has no leader{{ with $labels.scope }} for namespace {{ . }}{{ end }}. Its schedules do not run, and its Instances raise no alerts.`,
        description: `Look at its pods: kubectl -n ${namespace} get pods -l app.kubernetes.io/name=kplan`,
      },
    },
    {
      alert: 'KplanInstancesOmitted',
      expr: `max by (job) (last_over_time(kplan_instances_omitted{job="${job}",state="unhealthy"}[3m])) > 0`,
      for: '15m',
      labels: { severity: 'warning', namespace },
      annotations: {
        summary: '{{ $value }} Instances that may need attention have no metrics, so they raise no alerts.',
        description:
          "Find them with kplan get instances -A, and raise the controller's --max-instance-series.",
      },
    },
  ];
}
