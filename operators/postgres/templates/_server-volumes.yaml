{{! What a server and its trial both need. }}
- {name: tmp, emptyDir: {} }
- {name: socket, emptyDir: {} }
- {name: shm, emptyDir: {medium: Memory} }
- {name: config, emptyDir: {medium: Memory} }
- name: mounted-config
  projected:
    sources:
      - configMap: {name: "{{instance.name}}-{{name}}-config"}
      - secret: {name: "{{instance.name}}-{{name}}-tls"}
- name: scripts
  configMap: {name: "{{instance.name}}-{{name}}-scripts"}
