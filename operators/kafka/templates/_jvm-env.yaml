- name: HEAP_OPTIONS
  value: "{{params.HEAP_OPTIONS}}"
- name: JVM_OPTIONS
  value: "{{params.JVM_OPTIONS}}"
- name: GC_OPTIONS
  value: "{{params.GC_OPTIONS}}"
