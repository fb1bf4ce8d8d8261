- name: COMPONENT
  value: {{component}}
- name: POD_NAME
  valueFrom:
    fieldRef: {fieldPath: metadata.name}
- name: BOOTSTRAP
  value: $(POD_NAME).{{instance.name}}-{{component}}s.{{instance.namespace}}.svc:9091
# A broker's node ID is its ordinal. Separate controllers count from 1000.
- name: FIRST_NODE_ID
  value: "{{ternary (eq component "broker") 0 1000}}"
{{#with (ternary params.SEPARATE_CONTROLLERS "controller" "broker") as |voter|}}
- name: VOTERS
  value: "{{#each (range params.CONTROLLERS) as |n|}}{{#if n}},{{/if}}{{add n (ternary params.SEPARATE_CONTROLLERS 1000 0)}}@{{instance.name}}-{{voter}}-{{n}}.{{instance.name}}-{{voter}}s.{{instance.namespace}}.svc:9090{{/each}}"
{{/with}}
- name: CLUSTER_ID
  valueFrom:
    secretKeyRef: {name: "{{instance.name}}-internal", key: cluster-id}
{{> internal-env}}
{{#if (eq component "broker")}}
{{> client-env}}
{{/if}}
{{#if params.METRICS}}
- name: METRICS_PASSWORD
  valueFrom:
    secretKeyRef: {name: "{{instance.name}}-metrics", key: password}
{{/if}}
{{> jvm-env}}
- name: LOG_LEVEL
  value: {{params.LOG_LEVEL}}
