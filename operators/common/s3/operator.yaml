# yaml-language-server: $schema=../../../schemas/library.json
imports: [..]
