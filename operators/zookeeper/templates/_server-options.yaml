- name: SERVER_OPTIONS
  value: "{{params.HEAP_OPTIONS}} {{default params.JVM_OPTIONS ""}}"
