{{> config name="trial"}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-trial-scripts"
data:
  common.sh: {{file "server/common.sh"}}
  try-settings.sh: {{file "try-settings.sh"}}
---
{{> job name="try-settings" holdsClaim=false}}
      containers:
        - name: try-settings
          {{> container}}
          command: [bash, /etc/kplan/try-settings.sh]
          # A server's limits, but not its requests: the cluster may have no room for one more server.
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            {{#if (has params.RESOURCES "limits")}}
            limits: {{params.RESOURCES.limits}}
            {{/if}}
          env:
            {{> server-env}}
            - {name: POD, value: "{{instance.name}}-0"}
            - {name: REPLICAS, value: "{{params.REPLICAS}}"}
            - {name: DATA_MAJOR, value: "{{default state.major ""}}"}
          volumeMounts:
            {{> server-mounts}}
      volumes:
        {{> server-volumes name="trial"}}
        - {name: data, emptyDir: {} }
