{{! Keeps the pods of a component on different nodes. It goes in a pod's spec. }}
{{#if (ne params.ANTI_AFFINITY "none")}}
affinity:
  podAntiAffinity:
    {{#if (eq params.ANTI_AFFINITY "required")}}
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels:
            {{> labels component=component}}
    {{else}}
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels:
              {{> labels component=component}}
    {{/if}}
{{/if}}
