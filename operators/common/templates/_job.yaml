{{! A Job, down to its pod's spec. The caller goes on with containers and volumes, indented by six spaces. }}
apiVersion: batch/v1
kind: Job
metadata:
  name: "{{instance.name}}-{{name}}"
spec:
  # A step's retries decide whether it runs again.
  backoffLimit: 0
  # Even a finished pod keeps its claims from being deleted. The run records the result and the log's end.
  ttlSecondsAfterFinished: {{ternary (default holdsClaim false) 0 86400}}
  template:
    metadata:
      labels:
        {{> pod-labels component="job"}}
      {{#if params.POD_ANNOTATIONS}}
      annotations: {{params.POD_ANNOTATIONS}}
      {{/if}}
    spec:
      restartPolicy: Never
      {{> pod}}
