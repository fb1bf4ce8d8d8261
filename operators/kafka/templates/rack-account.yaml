{{#if params.RACK_LABEL}}
# An administrator lets it get Nodes, since whoever could grant that here could grant much more.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: "{{instance.name}}-racks"
{{/if}}
