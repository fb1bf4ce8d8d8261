imports: [..]
