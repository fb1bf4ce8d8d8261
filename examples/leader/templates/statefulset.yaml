apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{instance.name}}
spec:
  replicas: 3
  serviceName: {{instance.name}}-pods
  podManagementPolicy: Parallel
  # The Roll task replaces the pods, so that it can hand over first.
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels:
      kplan.dev/instance: {{instance.name}}
  template:
    metadata:
      labels:
        kplan.dev/instance: {{instance.name}}
    spec:
      # httpd ignores SIGTERM.
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{#unless platform.assignsUids}}
        runAsUser: 65534
        {{/unless}}
      containers:
        - name: httpd
          image: {{params.IMAGE}}
          command: [sh, -c, 'echo "$(hostname) $MESSAGE" > /page/index.html && exec httpd -f -p 8080 -h /page']
          env:
            - {name: MESSAGE, value: "{{params.MESSAGE}}" }
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 1
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: page, mountPath: /page}
      volumes:
        - {name: page, emptyDir: {} }
