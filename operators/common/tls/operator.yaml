# yaml-language-server: $schema=../../../schemas/library.json
imports: [..]
variables:
  domain: instance.namespace + '.svc.' + platform.clusterDomain
  # The importer defines tlsServices and tlsPodServices, as lists of the Services' names.
  tlsNames: >-
    variables.tlsServices.map(name, [name, name + '.' + instance.namespace, name + '.' + instance.namespace + '.svc',
    name + '.' + variables.domain].join(' ')) +
    variables.tlsPodServices.map(name, '*.' + name + '.' + variables.domain) + params.EXTRA_HOSTS
