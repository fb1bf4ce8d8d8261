{{! All labels of a component's pods. Not for a selector, because users can change them. }}
{{> labels component=component}}
<<: {{params.POD_LABELS}}
