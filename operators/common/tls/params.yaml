# yaml-language-server: $schema=../../../schemas/params.json
apiVersion: kplan.dev/v1

parameters:
  - name: TLS
    type: boolean
    default: false
    description: Clients connect with TLS.
  - name: CA
    generate: { when: params.TLS, ca: {} }
    description: It signs the generated certificates.
  - name: SERVER_CERTIFICATE
    generate:
      when: params.TLS
      certificate: { issuer: CA, names: ['{{join variables.tlsNames " "}}'] }
    description: What the servers show.
  - name: EXTRA_HOSTS
    type: array
    default: []
    items: { type: string }
    description: More names and addresses for the servers' certificate, such as a load balancer's.
