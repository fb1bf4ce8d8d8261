imports: [../s3]
