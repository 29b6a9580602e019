"""Which uploads are alike, in their code or in their play."""
