apiVersion: batch/v1
kind: Job
metadata:
  name: {{instance.name}}-dump
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 0
      containers:
        - name: dump
          image: busybox:1.35
          command:
            - sh
            - -c
            - |
              for table in customers orders products; do echo "saving table $table"; done
              echo SIZE=412MiB > /dev/termination-log
