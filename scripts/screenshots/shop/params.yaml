apiVersion: kplan.dev/v1
parameters:
  - {
      name: REPLICAS,
      type: integer,
      default: 1,
      minimum: 1,
      maximum: 9,
      description: The number of database servers.,
    }
  - { name: LOG_LEVEL, default: info, enum: [debug, info, warn], description: How much the servers log. }
  - { name: CACHE, type: boolean, default: false, description: Whether to run a cache as a child Instance. }
  - { name: IMAGE, default: 'busybox:1.35', description: The image of the web server. }
  - { name: DOMAINS, type: array, default: [shop.example.com], description: The names that it answers to. }
  - { name: PASSWORD, secret: true, generate: {}, description: The password of the database. }
  - { name: REGION, default: eu-west, immutable: true, description: Where the data is kept. }
