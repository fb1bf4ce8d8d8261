{{! The head of a Job, down to its pod's containers. }}
apiVersion: batch/v1
kind: Job
metadata:
  name: "{{instance.name}}-{{job}}"
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      labels:
        {{> labels component="job"}}
    spec:
      restartPolicy: Never
      {{> pod}}
