// The package and the chart that the build installs to fill the code cache.

export const PACKAGE = {
  'operator.yaml': `apiVersion: kplan.dev/v1
name: sample
operatorVersion: 1.0.0
tasks:
  - name: app
    kind: Apply
    spec: {resources: [app.yaml]}
plans:
  deploy:
    phases: [{name: main, steps: [{name: app, tasks: [app]}]}]
`,
  'params.yaml': `apiVersion: kplan.dev/v1
parameters:
  - {name: REPLICAS, type: integer, default: 1, minimum: 0}
  - {name: GREETING, default: 'hello'}
`,
  'templates/app.yaml': `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{instance.name}} # named for the Instance
data:
  text: |
    {{params.GREETING}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: "{{instance.name}}-app"
spec:
  {{#if (gt params.REPLICAS 0)}}
  replicas: {{params.REPLICAS}}
  {{/if}}
  template:
    spec:
      containers:
        - name: app
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
`,
};

/** The build needs no Helm: a script prints what Helm would. */
export const CHART = {
  'Chart.yaml': 'apiVersion: v2\nname: sample\nversion: 1.0.0\n',
  'values.yaml': 'replicas: 1\n',
  'templates/app.yaml': '',
  helm: `#!/bin/sh
cat >/dev/null
cat <<'END'
---
# Source: sample/templates/app.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  template:
    spec:
      containers:
        - name: app
status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}
---
# Source: sample/templates/!kplan-report.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: kplan-report, annotations: {helm.sh/hook: test}}
data: {version: "v4.0.0"}
END
`,
};
