apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{instance.name}}
spec:
  serviceName: {{instance.name}}
  selector:
    matchLabels:
      kplan.dev/instance: {{instance.name}}
  template:
    metadata:
      labels:
        kplan.dev/instance: {{instance.name}}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
        {{#unless platform.assignsUids}}
        runAsUser: 65534
        fsGroup: 65534
        {{/unless}}
      containers:
        - name: httpd
          image: {{params.IMAGE}}
          command: [httpd, -f, -p, "8080", -h, /notes]
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
          resources:
            requests: {cpu: 10m, memory: 16Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: notes, mountPath: /notes}
  volumeClaimTemplates:
    - metadata:
        name: notes
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            storage: {{params.DISK_SIZE}}
