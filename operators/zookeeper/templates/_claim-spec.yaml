accessModes: [ReadWriteOnce]
{{#if params.STORAGE_CLASS}}
storageClassName: {{params.STORAGE_CLASS}}
{{/if}}
resources:
  requests: {storage: "{{size}}"}
