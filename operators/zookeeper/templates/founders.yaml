# Only while this exists may servers with empty disks found an ensemble. Later, they must join the one there is.
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{{instance.name}}-founders"
data:
  count: "{{#if (default outputs.disks.count 0)}}{{outputs.disks.count}}{{else}}{{params.REPLICAS}}{{/if}}"
