version: v2
lint:
  use: [STANDARD, COMMENTS]
breaking:
  use: [FILE]
  # Workers and arbiters are upgraded together, so their own service is free to change.
  ignore: [unoarena_server]
