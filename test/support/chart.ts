// A chart of our own, with hooks, a subchart, `lookup` and a StatefulSet. Real Helm can install it too.

const helpers = `
{{- define "shop.labels" -}}
app.kubernetes.io/instance: {{ .Release.Name }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "shop.container" -}}
terminationGracePeriodSeconds: 0
automountServiceAccountToken: false
containers:
  - name: main
    image: busybox:1.35
    command: [sh, -c, {{ quote . }}]
{{- end }}
`;

const secret = `
{{- $live := lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-auth") }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}-auth
  labels: {{- include "shop.labels" . | nindent 4 }}
data:
  {{- if .Values.password }}
  password: {{ b64enc .Values.password }}
  {{- else if $live }}
  password: {{ $live.data.password }}
  {{- else }}
  password: {{ randAlphaNum 20 | b64enc }}
  {{- end }}
`;

const configMaps = `
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-config
  labels: {{- include "shop.labels" . | nindent 4 }}
data:
  message: {{ quote .Values.message }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-release
data:
  revision: {{ quote .Release.Revision }}
  isUpgrade: {{ quote .Release.IsUpgrade }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-kept
  annotations:
    helm.sh/resource-policy: keep
---
{{- if .Values.extra }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-extra
{{- end }}
`;

const statefulSet = `
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "shop.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  serviceName: {{ .Release.Name }}
  selector:
    matchLabels: {{- include "shop.labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "shop.labels" . | nindent 8 }}
    spec:
      {{- include "shop.container" "sleep 3600" | nindent 6 }}
          env:
            - name: MESSAGE
              valueFrom: {configMapKeyRef: {name: {{ .Release.Name }}-config, key: message}}
            - name: PASSWORD
              valueFrom: {secretKeyRef: {name: {{ .Release.Name }}-auth, key: password}}
          volumeMounts: [{name: data, mountPath: /data}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .Values.size }}}}
`;

const hooks = `
{{- range $event := .Values.hooks }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ $.Release.Name }}-{{ $event }}
  annotations:
    helm.sh/hook: {{ $event }}
spec:
  backoffLimit: 0
  suspend: {{ eq $event $.Values.hold }}
  template:
    spec:
      restartPolicy: Never
      {{- include "shop.container" (printf "echo %s says %s; exit %d" $event $.Values.message (eq $event $.Values.fail | ternary 3 0)) | nindent 6 }}
{{- end }}
`;

const testPod = `
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test-{{ randAlphaNum 5 | lower }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: hook-succeeded
spec:
  restartPolicy: Never
  {{- include "shop.container" (printf "echo the test ran; exit %d" (eq "test" .Values.fail | ternary 3 0)) | nindent 2 }}
`;

const values = `
message: hello
password: ''
replicas: 1
size: 1Gi
# Adds a ConfigMap.
extra: false
# The events that get a Job, which is named after the release and the event.
hooks: [pre-install, post-install, pre-upgrade, post-upgrade, pre-rollback, post-rollback, pre-delete, post-delete]
# The Job of this event is suspended until someone patches it.
hold: ''
# The hook of this event fails.
fail: ''
cache:
  enabled: true
`;

const cache = `
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-cache
spec:
  clusterIP: None
  ports: [{port: {{ .Values.port }}}]
`;

/** Returns the chart's files, for `writePackage`. `folder` goes before each name, as in `charts/shop/`. */
export function shopChart({ version = '1.0.0', folder = '' } = {}) {
  const dependencies = [{ name: 'cache', version: '1.0.0', condition: 'cache.enabled' }];
  const files = {
    'Chart.yaml': { apiVersion: 'v2', name: 'shop', version, dependencies },
    'values.yaml': values,
    'templates/_helpers.tpl': helpers,
    'templates/secret.yaml': secret,
    'templates/config-maps.yaml': configMaps,
    'templates/stateful-set.yaml': statefulSet,
    'templates/hooks.yaml': hooks,
    'templates/tests/pod.yaml': testPod,
    'templates/NOTES.txt': 'Shop {{ .Release.Name }} is at revision {{ .Release.Revision }}.\n',
    'charts/cache/Chart.yaml': { apiVersion: 'v2', name: 'cache', version: '1.0.0' },
    'charts/cache/values.yaml': 'port: 6379\n',
    'charts/cache/templates/service.yaml': cache,
  };
  return Object.fromEntries(Object.entries(files).map(([name, content]) => [folder + name, content]));
}
