# Only while this exists may servers with empty disks found an ensemble. Later, they must join the one there is.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-founders"
data:
  count: "{{> first-size}}"
