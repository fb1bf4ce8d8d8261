// Holds the files that `package new` writes: a web server, and a Job that checks that it serves.
import { toYaml } from '../../template/yaml/write.ts';

export const SCHEMA_FOLDER = '.schemas';

const schemaLine = (path: string): string => `# yaml-language-server: $schema=${path}`;

const operator = (name: string): string => `${schemaLine(`./${SCHEMA_FOLDER}/operator.json`)}
apiVersion: kplan.dev/v1
${toYaml({ name }).trim()}
operatorVersion: 0.1.0
description: A web server that shows one message.

plans:
  deploy:
    description: Installs the server, and applies any change.
    steps:
      - name: app
        kind: Apply
        spec:
          resources: [page.yaml, service.yaml, deployment.yaml]
  validation:
    description: Fetches the page through the Service.
    message: 'Serving at {{outputs.check.URL}}'
    steps:
      - name: check
        timeout: 5m
        kind: Apply
        spec:
          resources: [check-job.yaml]
`;

const PARAMS = `${schemaLine(`./${SCHEMA_FOLDER}/params.json`)}
apiVersion: kplan.dev/v1
parameters:
  - name: MESSAGE
    description: What the page says.
    default: Hello from kplan
  - name: REPLICAS
    description: How many servers run.
    type: integer
    default: 1
    minimum: 1
  - name: IMAGE
    description: An image with BusyBox.
    default: busybox:1.35
`;

const PAGE = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{instance.name}}
data:
  index.html: "{{params.MESSAGE}}"
`;

const SERVICE = `apiVersion: v1
kind: Service
metadata:
  name: {{instance.name}}
spec:
  selector:
    app: {{instance.name}}
  ports:
    - port: 80
      targetPort: 8080
`;

const CONTAINER = `image: {{params.IMAGE}}
resources:
  requests: {cpu: 10m, memory: 16Mi}
  limits: {memory: 64Mi}
securityContext:
  runAsNonRoot: true
  {{#unless platform.assignsUids}}
  runAsUser: 65534
  {{/unless}}
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
`;

const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{instance.name}}
spec:
  replicas: {{params.REPLICAS}}
  selector:
    matchLabels:
      app: {{instance.name}}
  template:
    metadata:
      labels:
        app: {{instance.name}}
    spec:
      # httpd ignores SIGTERM.
      terminationGracePeriodSeconds: 1
      containers:
        - name: server
          {{> container}}
          command: [httpd, -f, -p, "8080", -h, /page]
          readinessProbe:
            httpGet: {port: 8080}
            periodSeconds: 2
          volumeMounts:
            - {name: page, mountPath: /page}
      volumes:
        - name: page
          configMap:
            name: {{instance.name}}
`;

const CHECK_JOB = `apiVersion: batch/v1
kind: Job
metadata:
  name: {{instance.name}}-check
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: check
          {{> container}}
          command:
            - sh
            - -c
            - {{file "check.sh"}}
          env:
            - name: URL
              value: http://{{instance.name}}.{{instance.namespace}}.svc
            - name: MESSAGE
              valueFrom:
                configMapKeyRef:
                  name: {{instance.name}}
                  key: index.html
`;

const CHECK = `# A Service takes a moment to follow its pods.
for attempt in $(seq 30); do
  page=$(timeout 5 wget -qO- "$URL")
  if [ "$page" = "$(printf %s "$MESSAGE")" ]; then
    # KEY=VALUE lines in this file become the task's outputs.
    echo "URL=$URL" > /dev/termination-log
    exit 0
  fi
  sleep 1
done
echo "$URL says: $page"
exit 1
`;

const TESTS = `${schemaLine(`../${SCHEMA_FOLDER}/test.json`)}
apiVersion: kplan.dev/v1
tests:
  - name: renders its parameters
    steps:
      - render:
          parameters: { REPLICAS: 3 }
        assert:
          - { kind: Deployment, that: object.spec.replicas == 3 }
      - render:
          parameters: { REPLICAS: 0 }
        expect: { error: REPLICAS }

  - name: serves a changed message
    namespaceLabels:
      pod-security.kubernetes.io/enforce: restricted
    steps:
      - install: {}
      - update:
          parameters: { MESSAGE: Changed }
      - trigger: { plan: validation }
        assert:
          - outputs.check.URL.startsWith("http://")
`;

const readme = (name: string): string => `# ${name}

A web server that shows one message. In this folder:

\`\`\`sh
kplan install .
kplan plan trigger --name validation --instance ${name}-instance
kplan package list parameters . --write README.md
\`\`\`

## Parameters

<!-- parameters -->
`;

export function starterFiles(name: string): Record<string, string> & { 'README.md': string } {
  return {
    'operator.yaml': operator(name),
    'params.yaml': PARAMS,
    'templates/_container.yaml': CONTAINER,
    'templates/check-job.yaml': CHECK_JOB,
    'templates/deployment.yaml': DEPLOYMENT,
    'templates/page.yaml': PAGE,
    'templates/service.yaml': SERVICE,
    'files/check.sh': CHECK,
    'tests/main.yaml': TESTS,
    'README.md': readme(name),
  };
}
