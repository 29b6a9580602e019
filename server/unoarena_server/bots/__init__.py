"""Authors' bots: their versions, uploads and output."""
