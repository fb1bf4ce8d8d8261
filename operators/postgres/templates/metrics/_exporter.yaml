{{! It has no probe, because a pod that is not ready is taken for a failed server. }}
- name: metrics
  image: {{params.METRICS_IMAGE}}
  {{> container-basics}}
  args: [--extend.query-path=/etc/metrics/queries.yaml]
  env:
    - {name: DATA_SOURCE_NAME, value: host=/var/run/postgresql user=kplan_metrics dbname=postgres sslmode=disable}
  ports: [{name: metrics, containerPort: 9187}]
  resources: {{params.METRICS_RESOURCES}}
  volumeMounts:
    - {name: socket, mountPath: /var/run/postgresql}
    - {name: metrics, mountPath: /etc/metrics}
